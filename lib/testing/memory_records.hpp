#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/messages.hpp"
#include "testing/keyspace.hpp"

namespace redlock::testing {

/// The records on a memory node, for one script call. It follows records.lua, sweep.lua, revise.lua and swap.lua, and
/// the reasons are given there.
class MemoryRecords {
 public:
  struct Stored : core::Record {
    std::string text{};
    std::string start{};  ///< The text without the watched time. Empty if it cannot be read.
  };

  MemoryRecords(Keyspace& data, const core::Batch& batch) : data_(data), batch_(batch) {}

  static std::string place_of(std::string_view key);

  std::optional<Stored> find(const std::string& key, const std::string& token);
  std::vector<Stored> against(const std::string& key, bool reading, std::size_t limit);
  void drop(const Stored& record);

  /// Writes and indexes the record of a claim or a renewal. `old` is the same lease's, if it has one.
  void write(const std::string& key, const core::Command& command, const std::optional<Stored>& old = {});

  /// Replaces the record of a swap's old token by that of its new one.
  void replace(const std::string& key, const core::Command& command);

  /// The commands around a plain SET. The second returns whether it wrote the record.
  void index_if_new(const std::string& key, const core::Command& command);
  bool write_if_vacant(const std::string& key, const core::Command& command);

  /// Removes the lease's record, and the index entry of a key that has no writer's record.
  void release(const std::string& key, const std::string& token);

  core::Swept sweep(const core::Sweep& asked);
  void revise(const std::vector<core::Revision>& revisions);

  static std::shared_ptr<const core::Report> report(const std::vector<Stored>& records);

 private:
  std::optional<Stored> sole(const std::string& key);
  Stored parse(const std::string& key, const std::string& text, bool reading);
  std::optional<Stored> listed_as(const std::string& entry);
  std::int64_t time_until_overdue(const Stored& record);
  void put(const std::string& key, bool reading, const std::string& text, const std::optional<Stored>& old);

  Keyspace& data_;
  const core::Batch& batch_;
};

}  // namespace redlock::testing

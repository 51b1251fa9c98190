#pragma once

#include <memory_resource>
#include <string>
#include <vector>

#include "redlock/election.hpp"
#include "redlock/inspect.hpp"
#include "redlock/partitions.hpp"
#include "redlock/redlock.h"

namespace redlock::c {

/// Copies C++ values into the structs of the C interface, and owns the memory that the structs point into.
class Structs {
 public:
  redlock_error from(const Error& error);
  redlock_event from(const Event& event);
  redlock_leader from(const Leader& leader);
  redlock_owners from(const Owners& owners);
  redlock_stats from(const Stats& stats);
  redlock_report from(const LockReport& report);
  redlock_listing from(const std::vector<LockReport>& reports);
  redlock_diagnosis from(const Diagnosis& diagnosis);

 private:
  redlock_bytes from(const std::string& bytes);
  redlock_node_answer from(const NodeAnswer& answer);
  redlock_node_status from(const NodeStatus& status);
  redlock_holder from(const Holder& holder);
  redlock_waiter from(const Waiter& waiter);
  redlock_node_view from(const NodeView& view);
  redlock_finding from(const Finding& finding);
  redlock_node_diagnosis from(const NodeDiagnosis& diagnosis);

  const char* text(const std::string& string) { return from(string).data; }

  template <class T>
  const T* keep(const T& value);

  template <class T, class Convert>
  auto array(const std::vector<T>& values, Convert convert);

  /// Makes an array of pointers to structs. An array of the structs themselves would break C callers if a later release
  /// added a member.
  template <class T>
  auto pointers(const std::vector<T>& values);

  const redlock_bytes* strings(const std::vector<std::string>& values);

  std::pmr::monotonic_buffer_resource memory_{std::pmr::new_delete_resource()};
};

}  // namespace redlock::c

// Bad arguments give errors, and no exception leaves the library.

#include <cerrno>
#include <cmath>
#include <cstdint>
#include <new>
#include <tuple>
#include <type_traits>

#include "c/boundary.hpp"
#include "fixture.hpp"

namespace redlock::c_test {
namespace {

template <class... Args>
void never_called(Args... /*args*/) {
  ADD_FAILURE() << "a refused call ran its callback";
}

class CArguments : public CInterface {
 protected:
  /// Calls the function once for each pointer that it needs, with that one null and all else good.
  template <class... Args>
  void expect_each_null_is_refused(const char* name, redlock_error* (*function)(Args...)) {
    const auto with_null = [&]<std::size_t Place>(std::integral_constant<std::size_t, Place>) {
      using Arg = std::tuple_element_t<Place, std::tuple<Args...>>;
      constexpr bool is_optional = std::is_same_v<Arg, void*> || std::is_same_v<Arg, const redlock_lock_options*>;
      if constexpr (!std::is_arithmetic_v<Arg> && !is_optional) {
        std::tuple<Args...> args{good<Args>()...};
        std::get<Place>(args) = {};
        const Own<redlock_error> error(std::apply(function, args));
        ASSERT_TRUE(error) << name << ", argument " << Place;
        EXPECT_EQ(error->code, REDLOCK_INVALID_ARGUMENT) << name << ", argument " << Place;
        EXPECT_NE(std::string(error->message).find("is NULL"), std::string::npos) << name << ": " << error->message;
        ++refusals;
      }
    };
    [&]<std::size_t... Place>(std::index_sequence<Place...>) {
      (with_null(std::integral_constant<std::size_t, Place>()), ...);
    }(std::index_sequence_for<Args...>());
  }

  Own<redlock_lease> lease = acquire("held");
  Own<redlock_partition> partition;
  int refusals = 0;

 private:
  template <class T>
  T good() {
    using Target = std::remove_const_t<std::remove_pointer_t<T>>;
    const std::tuple handles{client.get(),  lease.get(),  options.get(), settings_.get(),
                             cancel_.get(), queue_.get(), poller_.get(), partition.get()};
    if constexpr (std::is_arithmetic_v<T>) {
      return 1;
    } else if constexpr (std::is_same_v<T, void*>) {
      return nullptr;
    } else if constexpr (std::is_function_v<Target>) {
      return never_called;
    } else if constexpr (std::is_same_v<T, redlock_bytes>) {
      return bytes_;
    } else if constexpr (std::is_same_v<T, const redlock_bytes*>) {
      return &bytes_;
    } else if constexpr (std::is_same_v<T, const char*>) {
      return bytes_.data;
    } else if constexpr (std::is_same_v<T, const char* const*>) {
      return &bytes_.data;
    } else if constexpr (std::is_class_v<Target>) {
      return std::get<Target*>(handles);
    } else {
      static Target output{};
      return &output;
    }
  }

  const redlock_bytes bytes_ = redlock_text("word");
  Own<redlock_options> settings_ = client_options();
  Own<redlock_cancel> cancel_ = made<redlock_cancel>(redlock_cancel_new);
  Own<redlock_queue> queue_ = made<redlock_queue>(redlock_queue_new, 1U);
  Own<redlock_poller> poller_ = made<redlock_poller>(redlock_poller_new);
};

TEST_F(CArguments, EveryFunctionRefusesEveryNullAndDoesNothing) {
  partition = gain("part");
  const std::uint64_t acquired = made<redlock_stats>(redlock_client_stats, client.get())->acquired;
#define FUNCTION(name) expect_each_null_is_refused(#name, name);
#include "functions.inc"
#undef FUNCTION
  EXPECT_GT(refusals, 150);
  EXPECT_TRUE(redlock_lease_valid(lease.get()));
  EXPECT_EQ(made<redlock_stats>(redlock_client_stats, client.get())->acquired, acquired);
}

TEST(CNull, IsAHandleThatHasEnded) {
  EXPECT_FALSE(redlock_lease_valid(nullptr));
  EXPECT_EQ(redlock_lease_remaining_ms(nullptr), 0);
  EXPECT_STREQ(redlock_lease_name(nullptr).data, "");
  EXPECT_STREQ(redlock_lease_token(nullptr).data, "");
  EXPECT_EQ(redlock_text(nullptr).data, nullptr);
  const auto free_null = [](auto... function) { (function(nullptr), ...); };
  free_null(redlock_error_free, redlock_options_free, redlock_lock_options_free, redlock_cancel_free,
            redlock_client_free, redlock_lease_free, redlock_leader_free, redlock_stats_free, redlock_report_free,
            redlock_listing_free, redlock_diagnosis_free, redlock_completion_free, redlock_queue_close,
            redlock_queue_free, redlock_poller_free, redlock_partition_free, redlock_owners_free);
  EXPECT_EQ(redlock_partition_index(nullptr), -1);
  EXPECT_EQ(redlock_partition_fence(nullptr), 0);
  EXPECT_FALSE(redlock_partition_valid(nullptr));
  EXPECT_EQ(redlock_partition_lease(nullptr), nullptr);
  EXPECT_EQ(redlock_queue_cancel(nullptr), nullptr);
  EXPECT_EQ(redlock_queue_user(nullptr), nullptr);
  redlock_post_done(nullptr, redlock_cancel_fire(nullptr));
  EXPECT_EQ(redlock_poller_fd(nullptr), -1);
  std::uint64_t tag = 0;
  EXPECT_EQ(redlock_poller_take(nullptr, &tag, 1), 0U);
}

TEST_F(CArguments, SizesAndCountsOutOfRangeAreRefusedAndClearTheOutput) {
  const redlock_bytes name = redlock_text("name");
  const auto expect_refused = [&](auto function, auto... args) {
    redlock_lease* output = lease.get();
    EXPECT_EQ(code_of(function(client.get(), args..., nullptr, &output)), REDLOCK_INVALID_ARGUMENT);
    EXPECT_EQ(output, nullptr);
  };
  expect_refused(redlock_acquire, redlock_bytes{"name", SIZE_MAX});
  expect_refused(redlock_acquire, redlock_text(""));
  expect_refused(redlock_acquire_all, &name, SIZE_MAX);
  expect_refused(redlock_acquire_all, nullptr, std::size_t{0});
  const redlock_bytes null_name{};
  expect_refused(redlock_acquire_all, &null_name, std::size_t{1});
  for (const int bad : {INT32_MIN, -1, 0, INT32_MAX}) {
    expect_refused(redlock_acquire_permits, name, bad, 3);
    expect_refused(redlock_acquire_permits, name, 1, bad);
  }
  expect_refused(redlock_adopt, "no handle");
}

TEST_F(CArguments, TheMostExtremeSpansAreRefusedOrMeanNoLimit) {
  const auto acquire_with = [&](auto setter, std::int64_t ms) {
    const auto terms = made<redlock_lock_options>(redlock_lock_options_new);
    must(setter(terms.get(), ms));
    redlock_lease* reader = nullptr;
    const int code = code_of(redlock_acquire_shared(client.get(), redlock_text("name"), terms.get(), &reader));
    redlock_lease_free(reader);
    return code;
  };
  for (const auto setter : {redlock_lock_options_set_ttl, redlock_lock_options_set_stop_margin}) {
    EXPECT_EQ(acquire_with(setter, INT64_MIN), REDLOCK_INVALID_ARGUMENT);
    EXPECT_EQ(acquire_with(setter, REDLOCK_FOREVER), REDLOCK_INVALID_ARGUMENT);
  }
  for (const auto setter :
       {redlock_lock_options_set_wait, redlock_lock_options_set_max_hold, redlock_lock_options_set_outage_wait}) {
    EXPECT_EQ(acquire_with(setter, INT64_MIN), REDLOCK_INVALID_ARGUMENT);
    EXPECT_EQ(acquire_with(setter, REDLOCK_FOREVER - 1), 0);
  }
  EXPECT_EQ(code_of(redlock_lease_extend(lease.get(), INT64_MIN)), REDLOCK_INVALID_ARGUMENT);
  EXPECT_EQ(code_of(redlock_lease_extend(lease.get(), REDLOCK_FOREVER)), REDLOCK_INVALID_ARGUMENT);
  EXPECT_EQ(code_of(redlock_wait_ready(client.get(), INT64_MIN)), REDLOCK_INVALID_ARGUMENT);
  EXPECT_EQ(code_of(redlock_wait_ready(client.get(), REDLOCK_FOREVER)), 0);
  const redlock_bytes token = redlock_lease_token(lease.get());
  EXPECT_EQ(code_of(redlock_release_token(client.get(), redlock_text("held"), token, INT64_MIN)),
            REDLOCK_INVALID_ARGUMENT);
  EXPECT_EQ(code_of(redlock_release_token(client.get(), redlock_text("held"), token, REDLOCK_FOREVER)), 0);
  EXPECT_EQ(report_on("held")->state, REDLOCK_STATE_HELD);
}

TEST_F(CArguments, OpeningRefusesSettingsOutOfRangeByName) {
  const auto expect_refused = [&](const char* setting, auto setter, auto value) {
    const auto settings = client_options();
    must(setter(settings.get(), value));
    redlock_client* opened = nullptr;
    const Own<redlock_error> error(redlock_client_open(settings.get(), &opened));
    ASSERT_TRUE(error) << setting;
    EXPECT_EQ(error->code, REDLOCK_INVALID_ARGUMENT);
    EXPECT_TRUE(std::string(error->message).starts_with(setting)) << error->message;
  };
  for (const std::int64_t bad : {INT64_MIN, std::int64_t{0}, INT64_MAX}) {
    expect_refused("node_timeout", redlock_options_set_node_timeout, bad);
    expect_refused("max_ttl", redlock_options_set_max_ttl, bad);
  }
  expect_refused("drift_factor", redlock_options_set_drift_factor, std::nan(""));
  expect_refused("expiry", redlock_options_set_expiry, -1);
  expect_refused("expiry", redlock_options_set_expiry, REDLOCK_EXPIRY_WATCHED + 1);
  expect_refused("tls.key_file", redlock_options_set_tls_key_file, "key.pem");
}

thread_local bool lacks_descriptors = false;

}  // namespace

// The linker sends the library's calls here. A real limit would also stop the sanitizer, which needs pipes.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" int __real_eventfd(unsigned value, int flags);

extern "C" int __wrap_eventfd(unsigned value, int flags) {
  if (lacks_descriptors) {
    errno = EMFILE;
    return -1;
  }
  return __real_eventfd(value, flags);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

TEST_F(CArguments, ALackOfDescriptorsIsAnErrorThatPasses) {
  int fd = 0;
  lacks_descriptors = true;
  redlock_error* const error = redlock_lease_lost_fd(lease.get(), &fd);
  redlock_poller* poller = nullptr;
  const int poller_code = code_of(redlock_poller_new(&poller));
  lacks_descriptors = false;
  EXPECT_EQ(poller_code, REDLOCK_UNAVAILABLE);
  EXPECT_EQ(poller, nullptr);
  EXPECT_EQ(code_of(error), REDLOCK_UNAVAILABLE);
  EXPECT_EQ(fd, -1);
  EXPECT_EQ(code_of(redlock_lease_lost_fd(lease.get(), &fd)), 0);
}

TEST(CBoundary, ALackOfMemoryIsAnError) {
  EXPECT_EQ(code_of(c::guarded([] { throw std::bad_alloc(); })), REDLOCK_UNAVAILABLE);
}

}  // namespace
}  // namespace redlock::c_test

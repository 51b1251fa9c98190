#include <future>
#include <vector>

#include "fixture.hpp"
#include "support/eventually.hpp"
#include "support/partition_worker.hpp"

namespace redlock::c_test {
namespace {

class CPartitions : public CInterface {
 protected:
  CPartitions() { must(redlock_lock_options_set_cancel(options.get(), cancel.get())); }

  Own<redlock_cancel> cancel = made<redlock_cancel>(redlock_cancel_new);
  std::vector<Own<redlock_partition>> kept;
};

TEST_F(CPartitions, AreSharedWithACppWorkerAndHandedOnWhenTheyAreFreed) {
  const auto queue = made<redlock_queue>(redlock_queue_new, 8U);
  const auto take = [&] { return made<redlock_completion>(redlock_queue_take, queue.get(), REDLOCK_FOREVER); };
  must(redlock_async_run_partitions(client.get(), redlock_text("symbols"), 2, options.get(), redlock_post_gain,
                                    redlock_post_done, redlock_queue_user(queue.get())));
  while (kept.size() < 2) {
    const auto gained = take();
    ASSERT_EQ(gained->kind, REDLOCK_COMPLETION_GAIN);
    kept.emplace_back(std::exchange(gained->partition, nullptr));
  }
  redlock_partition* const newest = kept[1].get();
  const int index = redlock_partition_index(newest);
  const std::int64_t fence = redlock_partition_fence(newest);
  EXPECT_EQ(redlock_partition_index(kept[0].get()), 1 - index);
  EXPECT_GT(fence, 0);
  int ended = -1;
  must(redlock_partition_ended_fd(newest, &ended));
  must(redlock_queue_follow_partition(queue.get(), newest));
  EXPECT_FALSE(is_readable(ended, 0));

  const support::PartitionWorker other(nodes.open(), "symbols", 2);
  EXPECT_TRUE(is_readable(ended, -1));
  EXPECT_EQ(take()->kind, REDLOCK_COMPLETION_END);
  EXPECT_FALSE(redlock_partition_valid(newest));
  EXPECT_TRUE(redlock_lease_valid(redlock_partition_lease(newest)));
  EXPECT_TRUE(redlock_partition_valid(kept[0].get()));
  EXPECT_EQ(other.size(), 0U);

  kept.pop_back();
  ASSERT_TRUE(support::eventually([&] { return other.size() == 1; }));
  EXPECT_GT(other.fences().at(index), fence);
  must(redlock_cancel_fire(cancel.get()));
  const auto done = take();
  EXPECT_EQ(done->kind, REDLOCK_COMPLETION_RESULT);
  EXPECT_EQ(done->error, nullptr);
}

TEST_F(CPartitions, ABlockingRunEndsWithItsCancelAndAnEndCallbackMayFreeItsPartition) {
  const auto on_gain = [](void* user, redlock_error* error, redlock_partition* partition) {
    must(error);
    must(redlock_partition_on_ended(
        partition, [](void* ended) { redlock_partition_free(static_cast<redlock_partition*>(ended)); }, partition));
    must(redlock_cancel_fire(static_cast<redlock_cancel*>(user)));
  };
  must(redlock_run_partitions(client.get(), redlock_text("symbols"), 1, options.get(), on_gain, cancel.get()));
  EXPECT_TRUE(support::eventually([&] { return report_on("symbols")->holder_count == 0; }));
  EXPECT_EQ(code_of(redlock_run_partitions(client.get(), redlock_text("symbols"), 0, nullptr, on_gain, nullptr)),
            REDLOCK_INVALID_ARGUMENT);
}

TEST_F(CPartitions, ALossEndsThePartitionButFreeingItCallsNoCallback) {
  const auto set = [](void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); };
  std::promise<void> ended;
  std::promise<void> lost;
  kept.push_back(gain("freed"));
  must(redlock_partition_on_ended(kept[0].get(), set, &ended));
  kept[0] = gain("lost");
  std::future<void> has_ended = ended.get_future();
  EXPECT_EQ(has_ended.wait_for(std::chrono::seconds(0)), std::future_status::timeout);

  must(redlock_partition_on_ended(kept[0].get(), set, &ended));
  must(redlock_lease_on_lost(redlock_partition_lease(kept[0].get()), set, &lost));
  must(redlock_client_close(client.get()));
  has_ended.get();
  lost.get_future().get();
  EXPECT_FALSE(redlock_lease_valid(redlock_partition_lease(kept[0].get())));
  kept.clear();
}

TEST_F(CPartitions, TheOwnersCanBeFoundAndWatched) {
  const redlock_bytes name = redlock_text("symbols");
  const auto queue = made<redlock_queue>(redlock_queue_new, 1U);
  const auto take = [&] { return made<redlock_completion>(redlock_queue_take, queue.get(), REDLOCK_FOREVER); };
  must(redlock_async_watch_owners(client.get(), name, 1, cancel.get(), redlock_post_owners_change, redlock_post_done,
                                  redlock_queue_user(queue.get())));
  EXPECT_EQ(take()->owners->owners[0], nullptr);

  must(redlock_lock_options_set_payload(options.get(), redlock_text("a:9000")));
  const auto partition = gain("symbols");
  EXPECT_EQ(text(take()->owners->owners[0]->payload), "a:9000");
  const auto owners = made<redlock_owners>(redlock_find_owners, client.get(), name, 2);
  ASSERT_EQ(owners->count, 2U);
  EXPECT_EQ(text(owners->owners[0]->token), text(redlock_lease_token(redlock_partition_lease(partition.get()))));
  EXPECT_EQ(owners->owners[1], nullptr);

  Later<redlock_owners*> later;
  must(redlock_async_find_owners(client.get(), name, 1, Later<redlock_owners*>::callback, &later));
  EXPECT_EQ(Own<redlock_owners>(later.value())->count, 1U);
}

}  // namespace
}  // namespace redlock::c_test

#include "integration/fake_node.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <utility>

namespace redlock::support {

FakeNode::FakeNode(std::string answer)
    : answer_(std::move(answer)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(static_cast<std::uint16_t>(port_.number()));
  const int on = 1;
  if (setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(), "starting a fake node");
  }
  thread_ = std::thread([this] { serve(); });
}

FakeNode::~FakeNode() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

void FakeNode::serve() {
  while (true) {
    const net::Descriptor client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (client.get() < 0) {
      return;
    }
    std::array<char, 4096> ignored{};
    for (bool first = true; recv(client.get(), ignored.data(), ignored.size(), 0) > 0; first = false) {
      if (first) {
        send(client.get(), answer_.data(), answer_.size(), MSG_NOSIGNAL);
      }
    }
    ++hang_ups_;
  }
}

}  // namespace redlock::support

// Usage: fault_proxy LISTEN_HOST [SERVER_HOST SERVER_PORT]...
// Runs a Proxy before each server, and prints their ports on one line.
//
// It then obeys each line of its input, and prints "done". A line holds triples of a proxy's index, a delay and a
// jitter in microseconds. Each way then takes that delay, and up to the jitter more. A negative delay cuts the link.

#include <deque>
#include <iostream>
#include <sstream>
#include <vector>

#include "support/proxy.hpp"

using redlock::support::Proxy;

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  std::deque<Proxy> proxies;
  for (std::size_t at = 2; at < words.size(); at += 2) {
    std::cout << proxies.emplace_back(words[1], words[at], std::stoi(words.at(at + 1))).port() << ' ';
  }
  std::cout << '\n' << std::flush;

  for (std::string line; std::getline(std::cin, line); std::cout << "done\n" << std::flush) {
    std::istringstream triples(line);
    long delay = 0;
    long jitter = 0;
    for (std::size_t index = 0; triples >> index >> delay >> jitter;) {
      Proxy& proxy = proxies.at(index);
      if (delay < 0) {
        proxy.cut();
      } else {
        proxy.delay(std::chrono::microseconds(delay), std::chrono::microseconds(jitter));
        proxy.heal();
      }
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

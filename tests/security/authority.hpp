#pragma once

#include <stdexcept>
#include <string>

#include "support/process.hpp"
#include "support/temp_dir.hpp"

namespace redlock::support {

/// A private certificate authority, made with the openssl command.
class Authority {
 public:
  Authority() { shell("openssl req -x509 " + new_key + " -keyout ca.key -subj /CN=authority -out ca.pem"); }

  /// An intermediate one.
  explicit Authority(const Authority* parent) {
    dir_.write("extensions", "basicConstraints=critical,CA:TRUE");
    shell("openssl req -new " + new_key + " -keyout ca.key -subj /CN=intermediate | openssl x509 -req -CA " +
          parent->ca_file() + " -CAkey " + parent->dir_.path() + "/ca.key -extfile extensions -out ca.pem");
  }

  std::string ca_file() const { return dir_.path() + "/ca.pem"; }

  /// The path of a file with a new certificate and its key. `names` reads "DNS:localhost,IP:127.0.0.1".
  std::string issue(const std::string& names) { return sign(names, "x509 -req -CA ca.pem -CAkey ca.key -days 1"); }

  /// Only `openssl ca` takes dates in the past in every version.
  std::string issue_expired(const std::string& names) {
    dir_.write("index", "");
    dir_.write("ca.conf",
               "[signer]\ndatabase=index\nserial=serial\nnew_certs_dir=.\npolicy=any\n[any]\ncommonName=supplied\n");
    return sign(names,
                "ca -batch -notext -config ca.conf -name signer -cert ca.pem -keyfile ca.key -md sha256 -rand_serial "
                "-startdate 200101000000Z -enddate 200102000000Z");
  }

 private:
  std::string sign(const std::string& names, const std::string& command) {
    const std::string file = std::to_string(++serial_) + ".pem";
    dir_.write("extensions", "subjectAltName=" + names);
    shell("openssl req -new " + new_key + " -keyout key -subj /CN=leaf -out request && openssl " + command +
          " -in request -extfile extensions -out certificate && cat certificate key >" + file);
    return dir_.path() + "/" + file;
  }

  void shell(const std::string& script) const {
    if (const Finished finished = run({"sh", "-c", "cd \"$0\" && " + script, dir_.path()}); finished.status != 0) {
      throw std::runtime_error(finished.output);
    }
  }

  const std::string new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
  TempDir dir_;
  int serial_ = 0;
};

}  // namespace redlock::support

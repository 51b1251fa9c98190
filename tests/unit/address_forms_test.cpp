// Addresses as other clients and the consoles of hosted services write them.

#include <fmt/format.h>

#include "address/address.hpp"
#include "support/matchers.hpp"

namespace redlock::support {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

/// One line for all that was read, such as "a:1 tls db=2 password=x | b:2", or else the error.
std::string reading_of(const std::string& text) {
  const auto addresses = address::parse_addresses({text});
  if (!addresses) {
    return addresses.error().message();
  }
  std::string line;
  for (const address::Address& address : *addresses) {
    line += (line.empty() ? "" : " | ") + address.label() + (address.tls ? " tls" : "");
    for (const auto& [name, value] : Pairs{{"db", address.database == 0 ? "" : std::to_string(address.database)},
                                           {"user", address.credentials.user},
                                           {"password", address.credentials.password}}) {
      line += value.empty() ? "" : fmt::format(" {}={}", name, value);
    }
  }
  return line;
}

void expect_readings(const Pairs& cases) {
  for (const auto& [text, reading] : cases) {
    EXPECT_EQ(reading_of(text), reading) << text;
  }
}

void expect_refusals(const std::vector<std::string>& texts, const std::vector<std::string>& words) {
  for (const std::string& text : texts) {
    const auto parsed = address::parse_addresses({text});
    for (const std::string& word : words) {
      EXPECT_TRUE(failed_with(parsed, Errc::invalid_argument, word)) << text;
    }
    EXPECT_FALSE(failed_with(parsed, Errc::invalid_argument, "hunter")) << text;
  }
}

TEST(AddressForms, SchemesOfOtherClients) {
  expect_readings({{"valkey://a", "a:6379"},
                   {"valkeys://a", "a:6379 tls"},
                   {"redis+ssl://a:1 REDIS+TLS://b:2 tls://c:3 tcp://d:4", "a:1 tls | b:2 tls | c:3 tls | d:4"},
                   {"//:x@a:1/2/", "a:1 db=2 password=x"},
                   {"redis-socket://x@/run/a?database=2", "unix:///run/a db=2 password=x"},
                   {"redis+unix:///a redis+socket:///b unix:/c", "unix:///a | unix:///b | unix:///c"},
                   {"/run/a.sock?db=2", "unix:///run/a.sock db=2"},
                   {"!/run/a,password=x", "unix:///run/a password=x"}});
}

TEST(AddressForms, OptionsOfAUrl) {
  expect_readings({{"redis://host:6379?db=2&password=x", "host:6379 db=2 password=x"},
                   {"redis://host/0?protocol=3", "host:6379"},
                   {"a:1?username=me@corp&password=p@s+s%26#?/=", "a:1 user=me@corp password=p@s+s&#?/="},
                   {"redis://a?ssl=true&", "a:6379 tls"},
                   {"redis://:x@a/2?db=02&password=x&username=", "a:6379 db=2 password=x"},
                   {"redis://a?dial_timeout=3s&pool_size=9&max_retries=2&client_name=shop&family=6", "a:6379"},
                   {"redis://a?socket_keepalive=True&health_check_interval=30&decode_responses=True", "a:6379"},
                   {"rediss://a?ssl_cert_reqs=CERT_REQUIRED&skip_verify=false&verifyPeer=FULL", "a:6379 tls"},
                   {"a?password=x,b?password=y", "a:6379 password=x | b:6379 password=y"}});
}

TEST(AddressForms, PasswordThatWasNotEncodedButHasOneReading) {
  for (const std::string password : {"p@ss", "a/b+c=", "12/3", "a?b", "a?b=c", "a#b", "100%", "%zz", "a;b", "a;db=1",
                                     "it's", "\"[{<^|\\>}]", "p\xC3\xA4ss", "@", "a;b@c"}) {
    expect_readings(
        {{"redis://:" + password + "@host", "host:6379 password=" + password},
         {"redis://me:" + password + "@a/1?protocol=3;b", "a:6379 db=1 user=me password=" + password + " | b:6379"},
         {"unix://:" + password + "@/run/a@1", "unix:///run/a@1 password=" + password}});
  }
}

TEST(AddressForms, StackExchangeStrings) {
  expect_readings(
      {{"cache.example.net:6380,password=a+b/c=,ssl=True,abortConnect=False",
        "cache.example.net:6380 tls password=a+b/c="},
       {"a, ssl = true, user=me, Password = p@s s;%41 , defaultDatabase=3, name=My Shop, sslProtocols=Tls12",
        "a:6380 tls db=3 user=me password=p@s s;%41"},
       {"a:1,b:2,password=x", "a:1 password=x | b:2 password=x"},
       {"a:1\nb:2,ssl=true c:3", "a:1 | b:2 tls | c:3"},
       {"a:1,password=x,b:2,password=y,redis://c", "a:1 password=x | b:2 password=y | c:6379"}});
  for (const std::string gap : {",", " ", ";", "\r\n"}) {
    expect_readings({{"a:1,password=x,ssl=True,abortConnect=False" + gap + "b:2,password=y,abortConnect=False",
                      "a:1 tls password=x | b:2 password=y"}});
  }
}

TEST(AddressForms, StackExchangeTurnsTlsOnForAzure) {
  for (const std::string domain :
       {"windows.net", "chinacloudapi.cn", "usgovcloudapi.net", "cloudapi.de", "sovcloud-api.de", "sovcloud-api.fr"}) {
    const std::string host = "a.redis.cache." + domain;
    expect_readings({{host + ":6380,password=x", host + ":6380 tls password=x"},
                     {host + ":6380", host + ":6380 tls"},
                     {host + ":6380,password=x,ssl=False", host + ":6380 password=x"},
                     {host + ",password=x", host + ":6379 password=x"}});
  }
  for (const std::string domain :
       {"redis.azure.net", "redis.chinacloudapi.cn", "redis.usgovcloudapi.net", "redis.sovcloud-api.de",
        "redis.sovcloud-api.fr", "redisenterprise.cache.azure.net"}) {
    const std::string host = "a.eastus." + domain;
    expect_readings({{host + ":10000,password=x", host + ":10000 tls password=x"},
                     {host + ",password=x", host + ":6380 tls password=x"},
                     {host + ":10000,ssl=false", host + ":10000"}});
  }
  expect_readings(
      {{"A.Redis.Azure.NET.:1,sslHost=b", "a.redis.azure.net.:1 tls"},
       {"host:6380,password=x", "host:6380 password=x"},
       {"a.redis.azure.net.test:6380 notredis.azure.net:1", "a.redis.azure.net.test:6380 | notredis.azure.net:1"},
       {"redis://a.redis.azure.net:1", "a.redis.azure.net:1"}});
}

TEST(AddressForms, AzuresTlsIsForAllHostsThatShareOptions) {
  expect_readings(
      {{"a:1,b.redis.azure.net:2,c:3,password=x",
        "a:1 tls password=x | b.redis.azure.net:2 tls password=x | c:3 tls password=x"},
       {"a.redis.cache.windows.net,b:6380,user=me", "a.redis.cache.windows.net:6380 tls user=me | b:6380 tls user=me"},
       {"a:1,b.redis.azure.net:2,c:3", "a:1 | b.redis.azure.net:2 tls | c:3"},
       {"a.redis.azure.net:1 b:2,password=x", "a.redis.azure.net:1 tls | b:2 password=x"},
       {"a.redis.azure.net:1,password=x,b:2,password=y", "a.redis.azure.net:1 tls password=x | b:2 password=y"}});
}

// StackExchange.Redis gives every option to every host, so a host among options must not lose the TLS before it.
TEST(AddressForms, AHostAmongOptionsStartsAnotherStringOnlyIfAnOptionRepeats) {
  expect_readings(
      {{"a:1,ssl=true,b:2,SSL=false", "a:1 tls | b:2"}, {"a:1,ssl=true;b:2,password=x", "a:1 tls | b:2 password=x"}});
  expect_refusals({"a:1,ssl=true,b:2,password=hunter2", "a:1,abortConnect=false,b:2,ssl=true"},
                  {"address 2", "options after"});
}

TEST(AddressForms, EveryKeywordOfStackExchangeIsReadOrNamed) {
  for (const std::string option : {"abortConnect=false",
                                   "allowAdmin=true",
                                   "asyncTimeout=1",
                                   "channelPrefix=p",
                                   "configChannel=",
                                   "configCheckSeconds=1",
                                   "connectRetry=1",
                                   "connectTimeout=1",
                                   "defaultDatabase=0",
                                   "highPriorityThreads=true",
                                   "keepAlive=1",
                                   "name=n",
                                   "user=",
                                   "preserveAsyncOrder=true",
                                   "proxy=None",
                                   "resolveDns=true",
                                   "responseTimeout=1",
                                   "sslHost=b",
                                   "sslProtocols=Tls12|Tls13",
                                   "syncTimeout=1",
                                   "tiebreaker=",
                                   "version=6.0",
                                   "writeBuffer=1",
                                   "checkCertificateRevocation=false",
                                   "setlib=false",
                                   "protocol=resp3",
                                   "highIntegrity=true",
                                   "tcpKeepAlive=true"}) {
    expect_readings({{"a,password=x," + option + ",ssl=true", "a:6380 tls password=x"}});
  }
  for (const auto& [name, value] : Pairs{{"proxy", "Envoyproxy"},
                                         {"tunnel", "http:b:1"},
                                         {"sslProtocols", "Tls13"},
                                         {"checkCertificateRevocation", "true"}}) {
    expect_refusals({fmt::format("a,ssl=true,password=hunter2,{}={}", name, value)}, {'"' + name + '"'});
  }
  expect_refusals({"a,$EVAL=run"}, {"\"$EVAL\""});
  expect_refusals({"a,password=x,$hunter=2"}, {"not named"});
  expect_refusals({"a,serviceName=s", "a,sentinelUser=me", "a,sentinelPassword=hunter2"}, {"Sentinel"});
}

TEST(AddressForms, RedisCliLines) {
  expect_readings(
      {{"redis-cli --tls -u redis://default:x@a:1", "a:1 tls user=default password=x"},
       {"src/redis-cli -h A -p 1 -n 2 --user me -a 'x, y;' --no-auth-warning", "a:1 db=2 user=me password=x, y;"},
       {"valkey-cli -p 1\r\nredli --tls -h ::1 -a \"-x\"", "127.0.0.1:1 | [::1]:6379 tls password=-x"},
       {"redis-cli -s /run/a", "unix:///run/a"},
       {"redis-cli redis-server", "redis-cli:6379 | redis-server:6379"}});
  expect_refusals({"redis-cli -h a ping", "redis-cli -h a -a x hunter2", "redis-cli -a x -hunter2",
                   "redis-cli -h a, redis-cli -h b"},
                  {"one command on each line"});
  expect_refusals({"redis-cli -h a --eval x"}, {"\"--eval\""});
  expect_refusals({"redis-cli -h"}, {"no value"});
  expect_refusals({"redis-cli -u redis://a -p 1", "redis-cli -h a -h b"}, {"more than once"});
  expect_refusals({"a -a hunter2"}, {"address 2", "host"});
}

TEST(AddressForms, TheServerOfALineIsTakenLiterally) {
  expect_refusals({"redis-cli -s redis.sock -a hunter2", "redis-cli -s rediss://a"}, {"absolute path"});
  expect_refusals({"redis-cli -s /run/a?db=2", "redis-cli -s /run/a%41", "redis-cli -h hunter2@a", "redis-cli -p 1/2"},
                  {"part of a URL"});
  expect_refusals({"redis-cli --tls --cacert ''", "redli --tls --certfile= -h a"}, {"no value"});
}

TEST(AddressForms, RedliLines) {
  expect_readings(
      {{"redli --tls -h a -p 1 -r me -a x -n 2 -s b", "a:1 tls db=2 user=me password=x"},
       {"./redli --tls --host a --port 1 --redisuser me --auth x --ndb 2", "a:1 tls db=2 user=me password=x"},
       {"redli --host=[::1] --port=1 --auth='x y=' --long --debug --raw", "[::1]:1 password=x y="},
       {"redli --uri=rediss://me:x@a:1/2 --certfile ca.pem", "a:1 tls db=2 user=me password=x"},
       {"redli --tls -u redis://:x@a", "a:6379 tls password=x"}});
  expect_refusals({"redli -a hunter2 -s b", "redli -a hunter2 --certfile ca.pem"}, {"TLS is off"});
  expect_refusals({"redli -u redis://a -n 2", "redli -a hunter2 -u redis://a", "redli -u redis://a -r me"},
                  {"-a, -r or -n", "ignores"});
  expect_refusals({"redli -ahunter2", "redis-cli -ahunter2", "redli -a x -hunter2", "redli --tls=false"},
                  {"no connection option"});
}

TEST(AddressRefusal, AFlagOfTheToolIsNamedEvenAfterAPassword) {
  for (const auto& [tool, flag] : Pairs{{"redis-cli", "--cacertdir"},
                                        {"redis-cli", "--tls-ciphers"},
                                        {"valkey-cli", "--tls-ciphersuites"},
                                        {"redis-cli", "--askpass"},
                                        {"redis-cli", "--cluster"},
                                        {"redis-cli", "--pipe-timeout"},
                                        {"redis-cli", "-r"},
                                        {"redli", "--certb64"},
                                        {"redli", "--no-tls"},
                                        {"redli", "--eval"}}) {
    expect_refusals(
        {fmt::format("{} -a hunter2 {} x", tool, flag), fmt::format("{} {} x -u redis://:hunter2@a", tool, flag)},
        {'"' + flag + '"'});
  }
  expect_refusals({"redis-cli --tls --cacertdir /etc/ca", "redli --tls --certb64=eA=="}, {"REDLOCK_TLS_CA_FILE"});
  expect_refusals({"redis-cli --askpass"}, {"REDLOCK_PASSWORD_FILE"});
}

TEST(AddressForms, TlsOptionsOfANodeGoBeforeTheClients) {
  const TlsOptions client{.ca_file = "ca", .cert_file = "cert", .key_file = "key", .server_name = "name"};
  for (const auto& [text, expected] : Pairs{{"rediss://a", "ca cert key name"},
                                            {"a,ssl=true,sslHost=b", "ca cert key b"},
                                            {"rediss://a?ssl_ca_certs=/x&ssl_certfile=/y", "/x /y  name"},
                                            {"redis-cli --tls --cacert x --cert y --key z --sni b", "x y z b"},
                                            {"redli --tls --certfile x -s b", "x cert key b"},
                                            {"redli --tls --servername=b", "ca cert key b"}}) {
    const TlsOptions tls = address::parse_addresses({text}).value().at(0).tls_options_over(client);
    EXPECT_EQ(fmt::format("{} {} {} {}", tls.ca_file, tls.cert_file, tls.key_file, tls.server_name), expected);
  }
  expect_refusals({"a,sslHost=b", "redis://a?ssl_ca_certs=x"}, {"TLS is off"});
  expect_refusals({"rediss://a?ssl_keyfile=x"}, {"no certificate"});
  expect_refusals({"/run/a?ssl=true"}, {"socket"});
}

TEST(AddressForms, ListsAsPeopleTypeThem) {
  for (const std::string list :
       {"a:1;b:2", "a:1; b:2;", "\"a:1,b:2\"", "'a:1 b:2'\r\n", R"("a:1","b:2")", R"(["a:1", "b:2"])",
        "['a:1', 'b:2',]", "[a:1, b:2]", "[\r\n  \"a:1\",\r\n  \"b:2\"\r\n]\r\n", R"('["a:1","b:2"]')",
        R"("[\"a:1\",\"b:2\"]")", R"(["redis:\/\/a:1","redis:\/\/b:2"])", "\xEF\xBB\xBF\"a:1\"\nb:2", "- a:1\n- b:2\n",
        "redis://a:1;redis://b:2"}) {
    EXPECT_EQ(reading_of(list), "a:1 | b:2") << list;
  }
  expect_readings({{"[::1],[::2]", "[::1]:6379 | [::2]:6379"},
                   {"[[::1]:1, [::2]]", "[::1]:1 | [::2]:6379"},
                   {"[a:1]", "a:1"},
                   {"a:1;redis://:x;y@b:2;redis://:z@c:3", "a:1 | b:2 password=x;y | c:3 password=z"},
                   {"unix:///a;b.sock;unix:///c;/d;e:1", "unix:///a;b.sock | unix:///c | unix:///d | e:1"},
                   {R"(["a:1", "b:2,password=x"])", "a:1 | b:2 password=x"}});
  expect_refusals({"[]", "\"\"", "['']"}, {"empty"});
  expect_refusals({R"(["a:1,password=hunter\u002B"])"}, {"backslash"});
}

TEST(AddressForms, CredentialsWithNoSchemeInAList) {
  expect_readings({{":x@a,:y@b", "a:6379 password=x | b:6379 password=y"},
                   {"x@a:1/2;y@b:2", "a:1 db=2 password=x | b:2 password=y"},
                   {"redis://eA==@a eA==@b", "a:6379 password=eA== | b:6379 password=eA=="},
                   {"a,me:x@b", "a:6379 | b:6379 user=me password=x"},
                   {"xpool=@a", "a:6379 password=xpool="}});
}

TEST(AddressRefusal, SentinelSaysWhyAndWhatToRun) {
  expect_refusals({"redis-sentinel://:hunter2@a:26379,b:26379/0#main", "redis+sentinel://a/main", "sentinel://a",
                   "a:26379,b:26379,password=hunter2,serviceName=main", "redis://a?sentinelMasterId=main",
                   "redis://a?master_name=main&addr=b:26379", "redis://a?addr=b:26379&master_name=main"},
                  {"Sentinel", "grant it twice", "three or five independent masters"});
}

TEST(AddressRefusal, ClusterSaysWhyAndWhatToRun) {
  expect_refusals({"redis-cluster://a,b", "rediss+cluster://a", "redis://a?addr=b:1&addr=c:1",
                   "redis://a?route_by_latency=true", "redis-cli -c -h a"},
                  {"Cluster", "one master", "three or five independent masters"});
}

TEST(AddressRefusal, CertificateChecksStayOn) {
  expect_refusals({"rediss://:hunter2@a?ssl_cert_reqs=none", "rediss://a?ssl_check_hostname=False",
                   "rediss://a?skip_verify=true", "rediss://a?verifyPeer=CA", "rediss://a/#insecure",
                   "redis-cli --tls --insecure", "redli --tls -a hunter2 --skipverify"},
                  {"certificate", "REDLOCK_TLS_CA_FILE"});
}

TEST(AddressRefusal, OptionThatCouldMatterIsNamed) {
  expect_refusals({"redis://:hunter2@a?ssl_ciphers=x", "a,password=hunter2,ssl=true,ssl_ciphers=x"},
                  {"\"ssl_ciphers\""});
  expect_refusals({"a,proxy=Twemproxy"}, {"\"proxy\""});
  expect_refusals({"a,ssl=true,sslProtocols=Tls13"}, {"\"sslProtocols\""});
  expect_refusals({"a,ssl=true,checkCertificateRevocation=true"}, {"\"checkCertificateRevocation\""});
  expect_refusals({"redis://a?keyPrefix=shop:"}, {"REDLOCK_KEY_PREFIX"});
}

TEST(AddressRefusal, AmbiguityIsNamed) {
  expect_refusals({"host:7001,7002", "host 7002"}, {"address 2", "bare number", "host:7001,host:7002"});
  expect_refusals({"127.1", "010.0.0.1:1", "0x7f000001", "10.0.0.256", "10.0.0.1."}, {"four numbers"});
  expect_refusals({"redis://a/1?db=2"}, {"database twice"});
  expect_refusals({"redis://:hunter2@a?password=hunter3"}, {"password twice"});
  expect_refusals({"rediss://a?ssl=false"}, {"TLS twice"});
  expect_refusals({"a,ssl=maybe"}, {"true nor false"});
  expect_refusals({"redis://:hunter%41%@a"}, {"%25"});
  expect_refusals({"a:1,ssl=true,b:2"}, {"address 2", "options after"});
  expect_refusals({"password=hunter2,a:1", "redis://a,password=hunter2"}, {"follows no host:port"});
  expect_refusals({"a.test,a.test."}, {"duplicate"});
}

TEST(AddressRefusal, PieceOfAPasswordIsNeitherAHostNorAName) {
  expect_refusals({"redis://:p@hunter,x@a",
                   "redis://:p@hunter;x:y@a",
                   "redis://:p@hunter,:x@a",
                   "redis://:p@hunter:1,x@a",
                   "redis://@hunter,@a",
                   "redis-cli -u redis://:p@a -hunter @a",
                   "redis-cli -u redis://:p@hunter\nx:y@a",
                   "hunter,x@a",
                   "me:1234,x@a",
                   "/hunter@a",
                   "redis://me:1?hunter=x@a",
                   "redis://me:1,hunter=1,x@a",
                   "redis://a?password=x,hunter",
                   "redis://a?password=x hunter:1",
                   "redis://a?password=x&hunter=1",
                   "redis://a:99999?password=x@hunter",
                   "a:1;password=x@hunter",
                   "a,password=x,hunter",
                   "a,password=x,hunter=1",
                   "a,password=x,hunter:1,ssl=true",
                   "a,password=x,hunter:1,b:2,password=y",
                   "a,password=x;ssl=true",
                   "a,password=x b:2",
                   "redis-cli -a x\nhunter",
                   "\"a,password=x\",hunter,ssl=true",
                   "unix://:x@/hunter@/run/a",
                   "unix:///run/a;:hunter@b",
                   "unix:///run/a&password=hunter",
                   "redis://a|redis://:hunter@b"},
                  {"password"});
}

TEST(AddressRefusal, SizesHaveLimits) {
  std::string many_options = "a";
  for (int count = 0; count < 1024; ++count) {
    many_options += ",protocol=3";
  }
  expect_refusals({many_options}, {"1,024"});
  expect_refusals({std::string(65'537, ' ')}, {"64 KiB"});
  expect_refusals({std::string(255, 'a')}, {"254"});
  expect_refusals({"[[[[[a]]]]]"}, {"4 deep"});
}

TEST(AddressLabel, IsSafeToPrintAndOtherwiseAsTyped) {
  expect_readings({{"unix:///a%0Ab", "unix:///a%0Ab"},
                   {"unix:///a%1b%7f%C2%9B%ff", "unix:///a%1B%7F%C2%9B%FF"},
                   {"unix:///caf%C3%A9%20%22%5C", "unix:///caf\xC3\xA9 \"\\"},
                   {"a.test.", "a.test.:6379"}});
  EXPECT_EQ(address::parse_addresses({"unix:///a%0Ab"}).value().at(0).socket_path, "/a\nb");
}

}  // namespace
}  // namespace redlock::support

# A Conan profile that takes the dependencies from Debian 12's packages. It goes on top of your default profile.
[settings]
compiler.cppstd=20

[platform_requires]
fmt/9.1.0
hiredis/0.14.1
libevent/2.1.12
openssl/3.0.0
tl-expected/1.0.0

[platform_tool_requires]
pkgconf/1.8.1

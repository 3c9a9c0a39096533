# ForgeMCP with a C++ toolchain. Build it at the top of the repository:
#
#   docker build -f examples/container/Dockerfile -t forgemcp .
#   docker build -f examples/container/Dockerfile -t forgemcp:foundry --target foundry .
#
# `go run ./cmd/dev matrix container` runs these instructions without Docker, and tests the result.

FROM golang:1.26-trixie AS server
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w' -o /forgemcp ./cmd/forgemcp

# npm takes the package for this processor, and checks it against the digest in the tests' lock file.
# It passes over an optional package that fails, so `install` is what stops the build then.
FROM node:22-trixie-slim AS forge-download
WORKDIR /tools
COPY testdata/foundry/tools/package.json testdata/foundry/tools/package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund \
 && install -m 755 "node_modules/@foundry-rs/forge-linux-$(dpkg --print-architecture)/bin/forge" /forge

FROM debian:trixie-slim AS cpp
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      g++ clang libclang-rt-dev \
      cmake ninja-build make meson autoconf automake libtool pkgconf \
      clangd clang-format clang-tidy llvm lldb gdb valgrind \
      git ripgrep ca-certificates tini \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*
COPY --from=server /forgemcp /usr/local/bin/forgemcp
COPY examples/container/entrypoint.sh /usr/local/bin/forgemcp-entrypoint
# Any user can make a home folder in /cache. A new volume that is mounted there gets the same mode.
RUN chmod 755 /usr/local/bin/forgemcp-entrypoint && mkdir -m 1777 /cache
# The background server of `forgemcp call` would end with the container, so none is started.
ENV LANG=C.UTF-8 FORGEMCP_ONESHOT=true
WORKDIR /project
ENTRYPOINT ["/usr/local/bin/forgemcp-entrypoint"]

FROM cpp AS foundry
COPY --from=forge-download /forge /usr/local/bin/forge

# The last stage is what a build without --target gives.
FROM cpp

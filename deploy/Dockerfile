# From the top of the repository: docker build -f deploy/Dockerfile -t beliefnet .
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY deploy/install_deps.sh deploy/
RUN deploy/install_deps.sh build package
COPY . .
RUN deploy/build.sh off package

FROM ${BASE}
# The package names the libraries that it needs, and nothing that builds it comes along.
RUN --mount=type=bind,from=build,source=/src/build,target=/mnt \
    apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends /mnt/beliefnet_*.deb \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
    && install -d -o 65532 -g 65532 -m 0700 /data
USER 65532:65532
VOLUME /data
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=6s --start-period=2m \
  CMD ["beliefnet-server", "--check-health", "127.0.0.1:50052"]
# On this address the server starts only when given TLS and credentials, or --insecure.
ENTRYPOINT ["beliefnet-server", "--listen", "0.0.0.0:50051", "--health-listen", "0.0.0.0:50052"]
CMD ["--data-dir", "/data"]

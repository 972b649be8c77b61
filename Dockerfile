# A team's gateway. See docs/team.md.
#
#   docker build -t skillgate .
#   docker run -p 127.0.0.1:8080:8080 -v "$PWD/team:/etc/skillgate:ro" skillgate
#
# The folder holds config.json and tokens, both readable by user 1000.

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/skillgate ./cmd/skillgate

# Node is for the many servers that start with npx. Add what yours need in an image built from this one.
FROM node:24-slim
# Tini collects the processes that a server leaves behind.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/skillgate /usr/local/bin/skillgate
USER 1000:1000
ENV HOME=/home/node
WORKDIR /home/node
EXPOSE 8080
ENTRYPOINT ["tini", "--", "skillgate"]
CMD ["serve", "--http", "0.0.0.0:8080", "--config", "/etc/skillgate/config.json", "--token-file", "/etc/skillgate/tokens"]

# docker buildx build --platform linux/amd64,linux/arm64 --build-arg VERSION=v1.2.3 -t kicdump .
ARG BUILDER=docker.io/library/golang:1.26

# Go cross-compiles, so this stage runs on the machine's own platform, with no emulation.
FROM --platform=$BUILDPLATFORM $BUILDER AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/kicdump/kicdump/dump/internal/bundle.version=$VERSION" -o /kicdump ./cmd/kicdump

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /kicdump /kicdump
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["/kicdump"]

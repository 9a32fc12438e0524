# From the root of the checkout:
#
#   docker build -f deploy/Dockerfile -t petri .               every language but R
#   docker build -f deploy/Dockerfile -t petri --target r .    with R, which is under the GPL
#
# Compiled runtimes are specific to the CPU's features. On a CPU unlike the
# builder's they are compiled again, on first use.

FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /petri ./cmd/petri

FROM build AS python-cache
RUN /petri runtime install javascript --cache-dir /cache && /petri runtime install python --cache-dir /cache

# Installing R fetches webR with npm.
FROM node:22-trixie-slim AS r-cache
COPY --from=build /petri /petri
COPY --from=python-cache /cache /cache
RUN /petri runtime install r --cache-dir /cache

FROM gcr.io/distroless/static-debian12:nonroot AS base
COPY --from=build /petri /usr/local/bin/petri
ENV PETRI_CACHE_DIR=/var/cache/petri PETRI_LISTEN=:7387
USER 65532:65532
EXPOSE 7387
ENTRYPOINT ["/usr/local/bin/petri"]

FROM base AS r
COPY --from=r-cache --chown=65532:65532 /cache /var/cache/petri

FROM base AS python
COPY --from=python-cache --chown=65532:65532 /cache /var/cache/petri

# Three nodes behind a proxy, on three NATS servers. See docs/cluster.md.
name: weir

x-nats: &nats
  image: nats:2.10-alpine
  restart: unless-stopped
  entrypoint: [sh, -c]
  command:
    - >-
      exec nats-server -c /etc/nats/weir.conf -sd /data -n "$$HOSTNAME"
      --cluster_name weir --cluster nats://0.0.0.0:6222
      --routes nats://nats-1:6222,nats://nats-2:6222,nats://nats-3:6222

x-nats-conf: &nats-conf ./nats.conf:/etc/nats/weir.conf:ro

x-weir: &weir
  build: ..
  restart: unless-stopped
  depends_on: [nats-1, nats-2, nats-3]
  environment:
    WEIR_NATS: nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
    WEIR_REPLICAS: "3"
    WEIR_TOKEN: ${WEIR_TOKEN:?Set WEIR_TOKEN to the admin token}

services:
  nats-1: {<<: *nats, hostname: nats-1, volumes: ["nats-1:/data", *nats-conf]}
  nats-2: {<<: *nats, hostname: nats-2, volumes: ["nats-2:/data", *nats-conf]}
  nats-3: {<<: *nats, hostname: nats-3, volumes: ["nats-3:/data", *nats-conf]}
  weir-1: *weir
  weir-2: *weir
  weir-3: *weir
  proxy:
    image: nginx:stable-alpine
    restart: unless-stopped
    depends_on: [weir-1, weir-2, weir-3]
    ports: ["8080:8080"]
    volumes: ["./proxy.conf:/etc/nginx/conf.d/default.conf:ro"]

volumes:
  nats-1:
  nats-2:
  nats-3:

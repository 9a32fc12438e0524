# Clients use this Service, whose address stays the same as nodes come and go.
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app: nats}
  ports:
    - {name: client, port: 4222}
---
apiVersion: v1
kind: Service
metadata:
  name: nats-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: nats}
  ports:
    - {name: cluster, port: 6222}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  replicas: 3
  serviceName: nats-nodes
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: nats}
  template:
    metadata:
      labels: {app: nats}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: nats}
      containers:
        - name: nats
          image: nats:2.15-alpine
          args: [--config, /etc/petri/cluster.conf, --http_port, "8222"]
          envFrom:
            - secretRef: {name: nats-passwords}
          env:
            - name: NATS_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - {name: NATS_LISTEN, value: "0.0.0.0:4222"}
            - {name: NATS_CLUSTER_LISTEN, value: "0.0.0.0:6222"}
            - name: NATS_ROUTES
              value: >-
                ["nats://route:$(NATS_ROUTE_PASSWORD)@nats-0.nats-nodes:6222",
                "nats://route:$(NATS_ROUTE_PASSWORD)@nats-1.nats-nodes:6222",
                "nats://route:$(NATS_ROUTE_PASSWORD)@nats-2.nats-nodes:6222"]
            - {name: NATS_STORE, value: /data}
            - {name: NATS_CERT, value: /tls/tls.crt}
            - {name: NATS_KEY, value: /tls/tls.key}
            - {name: NATS_CA, value: /tls/ca.crt}
          readinessProbe:
            httpGet: {path: "/healthz?js-server-only=true", port: 8222}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /etc/petri}
            - {name: tls, mountPath: /tls}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: nats-config}}
        - {name: tls, secret: {secretName: nats-tls}}
        # Nothing here needs to last: dispatchers rebuild the stream from Postgres.
        - {name: data, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nats
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: nats}

apiVersion: v1
kind: Service
metadata:
  name: petri
spec:
  selector: {app: dispatcher}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dispatcher
spec:
  replicas: 2
  selector:
    matchLabels: {app: dispatcher}
  template:
    metadata:
      labels: {app: dispatcher}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: dispatcher
          image: petri
          args: [dispatcher, "--nats=tls://nats:4222", --nats-user=dispatcher, --nats-ca=/nats/ca.crt, "--metrics-listen=:9090"]
          env:
            # Go then collects its garbage before the memory limit below is reached.
            - {name: GOMEMLIMIT, value: 1700MiB}
            - name: PETRI_POSTGRES
              valueFrom: {secretKeyRef: {name: postgres, key: url}}
            - name: PETRI_NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: nats-passwords, key: NATS_DISPATCHER_PASSWORD}}
          ports:
            - {name: http, containerPort: 7387}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: nats-ca, mountPath: /nats}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: nats-ca
          secret: {secretName: nats-tls, items: [{key: ca.crt, path: ca.crt}]}
        - {name: tmp, emptyDir: {}}

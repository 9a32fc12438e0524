apiVersion: apps/v1
kind: Deployment
metadata:
  name: executor
spec:
  replicas: 2
  selector:
    matchLabels: {app: executor}
  template:
    metadata:
      labels: {app: executor}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: true
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      terminationGracePeriodSeconds: 40
      containers:
        - name: executor
          image: petri
          # Executors may not use DNS, which is a way out. They find NATS by the
          # address that Kubernetes gives every pod, and check its certificate by name.
          args:
            - executor
            - --nats=tls://$(NATS_SERVICE_HOST):4222
            - --nats-server-name=nats
            - --nats-user=executor
            - --nats-ca=/nats/ca.crt
            - --metrics-listen=:9090
          env:
            - name: PETRI_NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: nats-passwords, key: NATS_EXECUTOR_PASSWORD}}
          ports:
            - {name: metrics, containerPort: 9090}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          # The limits set the slots and the memory budget.
          resources:
            limits: {cpu: "2", memory: 4Gi}
          # The root stays writable for the image's cache of compiled code; Landlock allows writes only there.
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: nats-ca, mountPath: /nats}
      volumes:
        - name: nats-ca
          secret: {secretName: nats-tls, items: [{key: ca.crt, path: ca.crt}]}

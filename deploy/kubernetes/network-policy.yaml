# These need a network plugin that enforces them. Label Prometheus's namespace
# petri.run/scrapes=true to let it in.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: executor
spec:
  podSelector:
    matchLabels: {app: executor}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {petri.run/scrapes: "true"}}}]
      ports: [{port: 9090}]
  egress:
    - to: [{podSelector: {matchLabels: {app: nats}}}]
      ports: [{port: 4222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats
spec:
  podSelector:
    matchLabels: {app: nats}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app: dispatcher}}
        - podSelector: {matchLabels: {app: executor}}
      ports: [{port: 4222}]
    - from: [{podSelector: {matchLabels: {app: nats}}}]
      ports: [{port: 6222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dispatcher
spec:
  podSelector:
    matchLabels: {app: dispatcher}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7387}]
    - from: [{namespaceSelector: {matchLabels: {petri.run/scrapes: "true"}}}]
      ports: [{port: 9090}]

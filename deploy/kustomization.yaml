# kubectl apply -k deploy, once the secrets of docs/operating.md exist.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: petri
resources:
  - kubernetes/namespace.yaml
  - kubernetes/nats.yaml
  - kubernetes/dispatcher.yaml
  - kubernetes/executor.yaml
  - kubernetes/network-policy.yaml
configMapGenerator:
  - name: nats-config
    files: [nats/cluster.conf, nats/users.conf]
images:
  - name: petri
    newName: registry.example/petri
    newTag: "1"

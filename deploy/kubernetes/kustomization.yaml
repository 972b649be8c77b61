# skillgate token add NAME --token-file deploy/kubernetes/tokens
# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
images:
  - name: skillgate
    newName: registry.example.com/skillgate # where you pushed the Dockerfile's image
    newTag: latest
configMapGenerator:
  - name: skillgate
    files: [config.json]
secretGenerator:
  - name: skillgate-tokens
    files: [tokens]
generatorOptions:
  # With fixed names, an edit reaches the running replicas and restarts none.
  disableNameSuffixHash: true

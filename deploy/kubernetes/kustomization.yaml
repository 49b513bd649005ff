# One trainer that stores the models, and replicas that answer queries. They need the secret
# "beliefnet", with the files that deploy/make_secrets.sh writes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - trainer.yaml
  - replicas.yaml

labels:
  - pairs: {app.kubernetes.io/name: beliefnet}
    includeSelectors: true

patches:
  - path: pod.yaml
    target: {kind: StatefulSet|Deployment}

images:
  - name: beliefnet
    newTag: 0.1.0

# Two clients, for the namespace of the nodes. Name an image of your own that has the `redlock` command and `sh`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - cron-job.yaml
  - service.yaml

images:
  - {name: your-image, newName: your-image, newTag: "1"}

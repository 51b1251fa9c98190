# Five independent Redis masters for redlock, and their watcher. docs/operations.md says how to use them.
# Keep the names: `namePrefix` would not follow them into the selectors and REDLOCK_NODES.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - client-settings.yaml
  - disruption-budget.yaml
  - network-policy.yaml
  - services.yaml
  - stateful-set.yaml
  - watcher.yaml

# Name an image of your own that has the `redlock` command. The watcher runs it.
images:
  - {name: your-image, newName: your-image, newTag: "1"}

# Its name gets a hash of the files, so a change to one of them starts a roll-out.
configMapGenerator:
  - name: lock-node
    files:
      - node/alive.sh
      - node/ready.sh
      - node/redis.conf
      - node/start.sh
      - node/users.acl

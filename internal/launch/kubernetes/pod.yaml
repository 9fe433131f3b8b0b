# What every pod has, unless a template says otherwise. It meets the Pod Security standard "restricted".
metadata:
  labels:
    app.kubernetes.io/name: mpibench
    # A service mesh would put its proxy into every connection that is measured.
    sidecar.istio.io/inject: "false"
  annotations:
    linkerd.io/inject: disabled
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  # A pod has nothing to save, and is then removed even if its node is down.
  terminationGracePeriodSeconds: 0
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile:
      type: RuntimeDefault
  tolerations:
    # New and repaired nodes are checked while they are cordoned.
    - key: node.kubernetes.io/unschedulable
      operator: Exists
      effect: NoSchedule
  containers:
    - name: mpibench
      # The default for the tag "latest" is Always, which fails for an image that was loaded by hand.
      imagePullPolicy: IfNotPresent
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        - name: mpibench-tmp
          mountPath: /tmp
        - name: mpibench-shm
          mountPath: /dev/shm
  volumes:
    - name: mpibench-tmp
      emptyDir: {}
    - name: mpibench-shm
      emptyDir:
        medium: Memory

# Checks a Kubernetes cluster's network every night. Set the image, the schedule and the selector below, and then:
#   kubectl apply -f nightly-check.yaml
# The account can run commands in any pod of its namespace, so keep other work out of that namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: mpibench
  labels:
    pod-security.kubernetes.io/enforce: restricted # --host-network needs "privileged"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mpibench
  namespace: mpibench
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: mpibench
  namespace: mpibench
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  # Since 1.30 kubectl exec opens a WebSocket, which counts as "get".
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # A Job owns the pods, and removes them if the check is killed.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, patch, delete]
  # Only an event says why a pod's network or volume is not ready.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: mpibench
  namespace: mpibench
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: mpibench}
subjects:
  - {kind: ServiceAccount, name: mpibench, namespace: mpibench}
---
# With --hosts in place of --selector, this role and its binding can go.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: mpibench-list-nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: mpibench-list-nodes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: mpibench-list-nodes}
subjects:
  - {kind: ServiceAccount, name: mpibench, namespace: mpibench}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly-check
  namespace: mpibench
spec:
  schedule: "17 3 * * *"
  startingDeadlineSeconds: 3600 # a check that was missed must not load the network by day
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 7
  failedJobsHistoryLimit: 7
  jobTemplate:
    spec:
      backoffLimit: 0 # a fault fails the Job, and is not tried again
      activeDeadlineSeconds: 1800
      template:
        spec:
          serviceAccountName: mpibench
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: check
              image: &image localhost/mpibench:latest
              imagePullPolicy: IfNotPresent
              args:
                - check
                - --launcher=kubernetes
                - --image
                - *image
                - --selector=kubernetes.io/os=linux,!node-role.kubernetes.io/control-plane
                - --toleration=nvidia.com/gpu
                - --timeout=1m
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: results, mountPath: /work}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: results, emptyDir: {}} # a persistentVolumeClaim here keeps each night's result
            - {name: tmp, emptyDir: {}}

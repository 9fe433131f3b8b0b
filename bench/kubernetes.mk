# How the start on Kubernetes grows from 2 nodes to 8, on real pods in a cluster of namespaces. Needs root, and what
# internal/lab/kube needs.
KUBERNETES = $(abspath $(CONDA_ENVS))/kubernetes
KUBERNETES_ROUNDS ?= 5

.PHONY: bench-kubernetes bin/bench-kubernetes conda-kubernetes

bench-kubernetes: conda-kubernetes image bin/bench-kubernetes
	internal/lab/cluster -n 8 internal/lab/kube $(KUBERNETES)/bin dist/mpibench-image.tar \
		bin/bench-kubernetes -rounds $(KUBERNETES_ROUNDS)

bin/bench-kubernetes:
	go build -o $@ ./bench/kubernetes

# The tests on Kubernetes need it too. Later kubelets refuse cgroup v1, which the lab is written for.
conda-kubernetes:
	test -e $(KUBERNETES)/bin/kubelet || \
		$(CONDA) create -q -y -p $(KUBERNETES) --override-channels -c conda-forge \
			etcd kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34

// Package rdma moves bytes over reliable-connected queue pairs, through a libibverbs that it opens at run time.
package rdma

"""The benchmark behind `make bench`. docs/performance.md has its figures, and each part's file its method.

Groups have 5 labels, 2 taints and 3 tags, 30 to a cluster, and all 20 Auto Scaling metrics enabled. Every call is
answered after 20 ms. Time includes starting the program. Memory is the peak resident set; for Terraform, that of its
largest process.
"""

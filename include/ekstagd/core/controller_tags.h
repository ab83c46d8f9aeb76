/* What the tags that Kubernetes's controllers write say of a resource: whose it is, and what it serves. */
#pragma once

#include "ekstagd/core/objects.h"

#define CLUSTER_KEY_PREFIX "kubernetes.io/cluster/"
#define EKS_CLUSTER_KEY "eks:eks-cluster-name"          /* Auto Mode's, and Karpenter v1's */
#define KARPENTER_CLUSTER_KEY "karpenter.sh/managed-by" /* v1beta1's */
#define CONTROLLER_CLUSTER_KEY "elbv2.k8s.aws/cluster"  /* the Load Balancer Controller's */
#define INGRESS_CLUSTER_KEY "ingress.k8s.aws/cluster"   /* that of its first version */
#define JOINED_CLUSTER_KEY "aws:eks:cluster-name"       /* EKS sets it on whatever has joined, and nobody else can */
#define ASG_CLUSTER_KEY "eks:cluster-name"
#define ASG_NODEGROUP_KEY "eks:nodegroup-name"

/* The name in a cluster tag; NULL for any other tag. */
const char *tag_cluster(const struct tag *tag);

/* That of the first cluster tag, or NULL. */
const char *tags_first_cluster(const struct tagset *tags);

/* Whether a controller made the resource, whichever cluster it runs in. */
bool tags_look_like_kubernetes(const struct tagset *tags);

/* That of a volume's claim, or of a load balancer's Service or Ingress. NULL if there is none; the caller frees it. */
char *tags_namespace(const struct tagset *tags);

/* The name of that object, if it is of a kind that is read; or NULL. The caller frees it. */
char *tags_object(const struct tagset *tags, enum object_kind *kind);

/* Whether a volume was made for a PersistentVolumeClaim. */
bool tags_name_a_claim(const struct tagset *tags);

/* The IngressGroup that a load balancer serves, or NULL. */
const char *tags_ingress_group(const struct tagset *tags);

/* Karpenter adds it to an instance some time after the launch. */
#define NODECLAIM_KEY "karpenter.sh/nodeclaim"

/* Globs for the keys that name a cluster or steer a controller. It ends with NULL. */
extern const char *const controller_keys[];
bool key_is_a_controllers(const char *key);

/* Those of them by which a controller knows its own resources. Nobody else has a use for one, on any resource. */
extern const char *const identifying_keys[];
bool key_is_identifying(const char *key);

/* PTX ISA, "Cluster Dimension Directives". */
#include "experiment/compile/clusters.h"

#include <inttypes.h>

#include "experiment/spec/variant.h"

static bool check_directives(SbPool *pool, const SbKernel *kernel, const SbLaunch *launch, GError **error)
{
    const SbClusterDirectives *own = &kernel->clusters;
    const char *cluster = sb_block_text(pool, launch->cluster);
    if (own->required.x && !sb_dim_equal(own->required, launch->cluster))
        return sb_fail(error, launch->at, "%s was compiled for a cluster of %s (.reqnctapercluster), not %s",
                       launch->name, sb_block_text(pool, own->required), cluster);
    return !own->most_blocks || sb_dim_volume(launch->cluster) <= own->most_blocks ||
           sb_fail(error, launch->at, "%s allows %u blocks in a cluster (.maxclusterrank), but the cluster is %s",
                   launch->name, own->most_blocks, cluster);
}

bool sb_link_cluster(SbPool *pool, const SbKernel *kernel, const SbCell *cell, SbLaunch *launch, GError **error)
{
    if (!launch->cluster.x)
        launch->cluster = kernel->clusters.required;
    SbDim cluster = launch->cluster, grid = launch->grid;
    if (!cluster.x)
        return !kernel->clusters.is_explicit ||
               sb_fail(error, launch->at, "%s must be launched in clusters (.explicitcluster); give it a cluster",
                       launch->name);
    if (!check_directives(pool, kernel, launch, error))
        return false;
    if (!cluster.y || !cluster.z || sb_dim_volume(cluster) > SB_MOST_CLUSTER_BLOCKS)
        return sb_fail(error, launch->at, "a cluster of %s has %" PRIu64 " blocks; it must have from 1 to %d",
                       launch->name, sb_dim_volume(cluster), SB_MOST_CLUSTER_BLOCKS);
    if (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z)
        return sb_fail(error, launch->at, "the grid of %s, %s blocks, is not a multiple of its cluster of %s",
                       launch->name, sb_block_text(pool, grid), sb_block_text(pool, cluster));
    SbArch arch = {0};
    sb_arch_parse(pool, cell->arch, SB_NOWHERE, &arch, NULL);
    return arch.number >= SB_CLUSTER_ARCH || sb_dim_volume(cluster) == 1 ||
           sb_fail(error, launch->at,
                   "clusters need sm_%d or newer, but %s is compiled for %s; set archs, or skip such cells with "
                   "where: arch >= %d",
                   SB_CLUSTER_ARCH, launch->name, cell->arch, SB_CLUSTER_ARCH);
}

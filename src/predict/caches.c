/* How much of a launch's traffic gets past L1, and how much past L2. Both caches start empty. */
#include "predict/workload.h"

enum {
    KILO = 1024,
};

/* Of L2, the share that data which every SM reads can fill. A large one is two halves that each keep a copy.
 */
static const double L2_SHARE = 0.75, SPLIT_L2_SHARE = 0.5;

/* The driver takes the smallest carve-out that holds the resident blocks' shared memory. */
static double l1_bytes(const Placement *placement)
{
    static const double carve_outs[] = {0, 8, 16, 32, 64, 100, 132, 164, 196, 228};
    const Architecture *architecture = placement->architecture;
    double each = placement->shared_bytes + (architecture->sm >= 80 ? RESERVED_SHARED_BYTES : 0);
    double wanted = fmax(placement->resident * each / KILO, architecture->sm == 75 ? 32 : 0);
    size_t at = 0;
    while (at + 1 < G_N_ELEMENTS(carve_outs) && carve_outs[at] < wanted)
        at++;
    return fmax(architecture->l1_kilobytes - carve_outs[at], 16) * KILO;
}

/* A small table stays in L1 from one block to the next, so only the first block on each SM misses it. */
static double share_of_kept_tables(const Profile *profile, const Placement *placement, double capacity)
{
    double read = 0, kept = 0;
    VECTOR_EACH (footprint, profile->run->footprints) {
        read += footprint->read;
        if (footprint->extent <= capacity / 2 && !footprint->written)
            kept += fmax(footprint->read - footprint->extent * placement->gpu->multiprocessors, 0);
    }
    return read ? kept / read : 0;
}

static void model_l1(const Profile *profile, const Placement *placement, Caches *caches)
{
    double capacity = l1_bytes(placement), each = capacity / placement->resident;
    for (unsigned bucket = 0; bucket < REUSE_BUCKETS - 1; bucket++)
        caches->hit_shares[bucket] = CLAMP(log2(each / (NEAREST_REUSE << bucket)) + 1, 0, 1);
    caches->hit_shares[REUSE_BUCKETS - 1] = share_of_kept_tables(profile, placement, capacity);
    caches->local_miss_share = placement->local_bytes > each ? 1 - each / placement->local_bytes : 0;
}

double missed_sectors(const Caches *caches, const SiteWork *work)
{
    double missed = work->counts.of[COUNT_LOCAL_LOAD_SECTORS] * caches->local_miss_share;
    for (unsigned bucket = 0; work->tally->global.requests && bucket < REUSE_BUCKETS; bucket++)
        missed += work->tally->reuse[bucket] * (1 - caches->hit_shares[bucket]);
    return missed;
}

/* What that many clusters in a row read of a buffer between them. Each adds what it does not have in common
   with its neighbour. They read no more than lies between their first address and their last, and sharing
   that no neighbour shows is bounded by the buffer's extent. */
static double read_together(const Footprint *footprint, const Placement *placement, double clusters)
{
    const Neighbourhood *near = &footprint->neighbourhood;
    double all = placement->blocks / placement->cluster_blocks, left = clusters;
    double bytes = footprint->read / all, distinct = fmin(footprint->read, footprint->extent);
    double span = near->span ? near->span : INFINITY;
    for (unsigned axis = 0; axis < 3; axis++) {
        double along = CLAMP(left, 1, placement->clusters[axis]);
        bytes *= 1 + (along - 1) * (1 - near->overlaps[axis]);
        span += (along - 1) * near->shifts[axis];
        left /= along;
    }
    if (isinf(footprint->extent))
        return bytes;
    return CLAMP(fmin(bytes, span), distinct * clusters / all, distinct);
}

/* Where L2 holds what `reach` clusters touch, it keeps the latest as the launch moves on. Later ones then add
   only as much as the second half of those did. */
static double read_in_all(const Footprint *footprint, const Placement *placement, double reach, bool is_held)
{
    double all = placement->blocks / placement->cluster_blocks,
           first = read_together(footprint, placement, reach);
    if (!is_held || reach < 2)
        return first * all / reach;
    double each = (first - read_together(footprint, placement, reach / 2)) / (reach / 2);
    return fmax(first + each * (all - reach),
                fmin(footprint->read, footprint->extent) * !isinf(footprint->extent));
}

static double touched_together(const Profile *profile, const Placement *placement, double clusters)
{
    double bytes = 0;
    VECTOR_EACH (footprint, profile->run->footprints)
        bytes += read_together(footprint, placement, clusters) +
                 fmin(footprint->written * clusters * placement->cluster_blocks / placement->blocks,
                      footprint->extent);
    return bytes;
}

/* Clusters share what they read if they run in one wave, or if L2 holds all that lies between them. */
static void model_l2(const Profile *profile, const Placement *placement, Caches *caches)
{
    const Gpu *gpu = placement->gpu;
    uint32_t sm = placement->architecture->sm;
    double capacity =
        gpu->l2_kilobytes * KILO * (sm == 80 || sm == 90 || sm == 100 ? SPLIT_L2_SHARE : L2_SHARE);
    double all = placement->blocks / placement->cluster_blocks;
    double wave = fmin(gpu->multiprocessors * placement->resident / placement->cluster_blocks, all),
           reach = wave;
    while (reach < all && touched_together(profile, placement, fmin(2 * reach, all)) <= capacity)
        reach = fmin(2 * reach, all);
    bool is_held = touched_together(profile, placement, reach) <= capacity;
    VECTOR_EACH (footprint, profile->run->footprints) {
        double read = read_in_all(footprint, placement, reach, is_held);
        caches->dram_read += footprint->extent <= capacity / 2 ? fmin(read, footprint->extent) : read;
        caches->dram_written += fmin(footprint->written, footprint->extent);
        caches->hot_atomics =
            fmax(caches->hot_atomics, footprint->atomics * SECTOR_BYTES /
                                          fmax(fmin(footprint->extent, footprint->written), SECTOR_BYTES));
    }
    double local = placement->local_bytes * wave * placement->cluster_blocks;
    caches->local_dram_share = local > capacity ? 1 - capacity / local : 0;
}

Caches model_caches(const Profile *profile, const Placement *placement)
{
    Caches caches = {0};
    model_l1(profile, placement, &caches);
    model_l2(profile, placement, &caches);
    double read = profile->total.of[COUNT_BULK_LOAD_BYTES];
    for (uint32_t at = 0; at < profile->workload->sites.count; at++)
        read += SECTOR_BYTES * missed_sectors(&caches, &profile->sites[at]);
    caches.l2_miss_share = read ? fmin(caches.dram_read / read, 1) : 0;
    return caches;
}

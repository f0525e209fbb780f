/* Proves the verbs back end's registration. A second user of the device, with a protection domain
 * of its own, reads and writes extents by RDMA, knowing nothing of them but their keys. */
#include "sshmem/sshmem.h"

#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define EXTENT SH_HUGE_PAGE
#define MESSAGE ((size_t)64 << 10)
#define PORT 1

#define REQUIRE(condition) \
    ((condition) ? (void)0 : sh_die(NULL, "line %d: expected %s", __LINE__, #condition))

static struct ibv_qp *initiator;
static struct ibv_mr *buffer;
static char message[MESSAGE];

static struct ibv_qp *create_queue_pair(struct ibv_pd *domain)
{
    struct ibv_cq *completions = ibv_create_cq(domain->context, 4, NULL, NULL, 0);
    REQUIRE(completions);
    struct ibv_qp_init_attr wanted = {
        .send_cq = completions,
        .recv_cq = completions,
        .cap = {.max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1},
        .qp_type = IBV_QPT_RC,
        .sq_sig_all = 1,
    };
    struct ibv_qp *pair = ibv_create_qp(domain, &wanted);
    REQUIRE(pair);
    return pair;
}

/* Soft-RoCE's second address is the interface's IPv4 one. */
static struct ibv_ah_attr path_to_self(struct ibv_context *context)
{
    struct ibv_ah_attr path = {
        .grh = {.sgid_index = 1, .hop_limit = 1}, .is_global = 1, .port_num = PORT};
    REQUIRE(ibv_query_gid(context, PORT, path.grh.sgid_index, &path.grh.dgid) == 0);
    return path;
}

static void connect_to(struct ibv_qp *pair, const struct ibv_qp *peer)
{
    struct ibv_qp_attr state = {
        .qp_state = IBV_QPS_INIT,
        .path_mtu = IBV_MTU_1024,
        .dest_qp_num = peer->qp_num,
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
        .ah_attr = path_to_self(pair->context),
        .max_rd_atomic = 1,
        .max_dest_rd_atomic = 1,
        .port_num = PORT,
        .timeout = 18,
        .retry_cnt = 7,
    };
    int fields = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
    REQUIRE(ibv_modify_qp(pair, &state, IBV_QP_STATE | fields) == 0);
    state.qp_state = IBV_QPS_RTR;
    fields = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
             IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    REQUIRE(ibv_modify_qp(pair, &state, IBV_QP_STATE | fields) == 0);
    state.qp_state = IBV_QPS_RTS;
    fields = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
             IBV_QP_MAX_QP_RD_ATOMIC;
    REQUIRE(ibv_modify_qp(pair, &state, IBV_QP_STATE | fields) == 0);
}

static void connect_initiator(const struct sh_shm *target_extent)
{
    const struct ibv_mr *region = target_extent->handle;
    struct ibv_context *context = ibv_open_device(region->context->device);
    REQUIRE(context);
    struct ibv_pd *domain = ibv_alloc_pd(context);
    REQUIRE(domain);
    buffer = ibv_reg_mr(domain, message, sizeof message, IBV_ACCESS_LOCAL_WRITE);
    REQUIRE(buffer);
    initiator = create_queue_pair(domain);
    struct ibv_qp *target = create_queue_pair(region->pd);
    connect_to(initiator, target);
    connect_to(target, initiator);
}

static enum ibv_wc_status transfer(enum ibv_wr_opcode opcode, struct sh_shm_key key, size_t offset)
{
    struct ibv_sge local = {(uintptr_t)message, MESSAGE, buffer->lkey};
    struct ibv_send_wr request = {
        .sg_list = &local,
        .num_sge = 1,
        .opcode = opcode,
        .wr.rdma = {.remote_addr = key.scope + offset, .rkey = (uint32_t)key.id},
    };
    struct ibv_send_wr *refused;
    REQUIRE(ibv_post_send(initiator, &request, &refused) == 0);
    struct ibv_wc completion;
    int found;
    while ((found = ibv_poll_cq(initiator->send_cq, 1, &completion)) == 0) {
    }
    REQUIRE(found == 1);
    return completion.status;
}

static void fill_at_random(char *bytes)
{
    for (size_t i = 0; i < MESSAGE; i++)
        bytes[i] = (char)random();
}

static void write_and_read(const struct sh_shm *shm, size_t offset)
{
    fill_at_random(message);
    REQUIRE(transfer(IBV_WR_RDMA_WRITE, shm->key, offset) == IBV_WC_SUCCESS);
    REQUIRE(memcmp(shm->base + offset, message, MESSAGE) == 0);
    fill_at_random(shm->base + offset);
    REQUIRE(transfer(IBV_WR_RDMA_READ, shm->key, offset) == IBV_WC_SUCCESS);
    REQUIRE(memcmp(shm->base + offset, message, MESSAGE) == 0);
}

static struct sh_shm create_extent(char *base)
{
    struct sh_shm shm;
    struct sh_error error;
    if (!sh_shm_create(&shm, SH_BACKEND_VERBS, SH_HUGE_PAGES_AUTO, base, EXTENT, &error))
        sh_die(NULL, "%s", error.text);
    return shm;
}

int main(void)
{
    char *range = mmap(NULL, 3 * EXTENT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(range != MAP_FAILED);
    range += -(uintptr_t)range & (EXTENT - 1);

    struct sh_shm first = create_extent(range);
    connect_initiator(&first);
    write_and_read(&first, 0);
    write_and_read(&first, EXTENT - MESSAGE);

    struct sh_shm grown = create_extent(range + EXTENT);
    REQUIRE(grown.key.id != first.key.id);
    write_and_read(&grown, 0);

    /* Had a freed block lost its pages, the device and the program would now see different ones. */
    REQUIRE(!sh_shm_release(&first, 0, EXTENT));
    sh_shm_make_huge(&first, 0, EXTENT);
    write_and_read(&first, 0);

    struct sh_shm_key stale = grown.key;
    sh_shm_destroy(&grown);
    REQUIRE(transfer(IBV_WR_RDMA_WRITE, stale, 0) == IBV_WC_REM_ACCESS_ERR);
    sh_shm_destroy(&first);
    printf("RDMA by the exported keys works on %s\n", sh_shm_device());
    return 0;
}

/* The channels' way into the halo and out of it. */
#pragma once

#include "cpu/layout/copying.h"

/* One lane of so many points, which are `nodes` of a batch. */
static void pack_face(struct array array, int32_t batch, int lane, const int32_t *nodes, int points, scalar *to)
{
    const struct lane_places places = places_of(array, batch, lane);
    for (int v = 0; v < array.width; v++)
        for (int point = 0; point < points; point++)
            *to++ = ARRAY_OF(scalar, array)[places.first + v * places.per_component + nodes[point] * places.per_point];
}

static void pack_field(const struct cpu *cpu, struct message_channel channel, struct trace face, scalar *to)
{
    const int points = channel.received.points;
    const int32_t *nodes = points > 1 ? node_table(cpu, face.face, 0) : &(const int32_t){0};
    pack_face(channel.sent, face.index / LANES, face.index % LANES, nodes, points, to);
}

/* A large face sends its stresses. Any other sends its normal viscous fluxes, in the first channel. */
static void pack_stresses(const struct cpu *cpu, struct message_channel channel, struct trace face, scalar *to)
{
    const int32_t *nodes = node_table(cpu, BUFFERED, 0);
    const int32_t slot = cpu->mesh->faces.links[face.index * FACES + face.face].slot;
    struct array array = channel.received;
    if (slot >= cpu->mesh->faces.large.first) {
        pack_face(array, entry_batch(cpu, slot), slot % LANES, nodes, cpu->face_nodes, to);
    } else if (channel.offset == 0) {
        array.data = normal_fluxes_of(cpu, face.index / LANES, face.face);
        array.width = DIFFUSED;
        pack_face(array, 0, face.index % LANES, nodes, cpu->face_nodes, &to[FIRST_DIFFUSED * cpu->face_nodes]);
    }
}

static void pack_channel(struct cpu *cpu, struct message_channel channel, size_t values_per_face, bool is_stress)
{
    const struct faces *faces = &cpu->mesh->faces;
    for (int32_t i = 0; i < faces->sent_count; i++)
        (is_stress ? pack_stresses : pack_field)(cpu, channel, faces->sent[i],
                                                 (scalar *)cpu->base.halo.sent + i * values_per_face + channel.offset);
}

static void unpack_channel(struct cpu *cpu, struct message_channel channel, size_t values_per_face)
{
    const struct array array = channel.received;
    for (int32_t i = 0; i < cpu->mesh->faces.received_count; i++) {
        const scalar *from = (const scalar *)cpu->base.halo.received + i * values_per_face + channel.offset;
        const struct lane_places places = places_of(array, i / LANES, i % LANES);
        for (int v = 0; v < array.width; v++)
            for (int point = 0; point < array.points; point++)
                ARRAY_OF(scalar, array)[places.first + v * places.per_component + point * places.per_point] = *from++;
    }
}

static void start_exchange(struct backend *backend, struct halo *halo, enum exchange exchange)
{
    const struct message_layout layout = message_layout_of(backend, exchange);
    for (int i = 0; i < layout.channel_count; i++)
        pack_channel(cpu_of(backend), layout.channels[i], layout.values, exchange == EXCHANGE_STRESSES);
    halo_start(halo, (struct channel){backend->halo.sent, backend->halo.received, layout.bytes});
}

static void finish_exchange(struct backend *backend, struct halo *halo, enum exchange exchange)
{
    const struct message_layout layout = message_layout_of(backend, exchange);
    halo_finish(halo);
    for (int i = 0; i < layout.channel_count; i++)
        unpack_channel(cpu_of(backend), layout.channels[i], layout.values);
}

static ashlar_status allocate_channels(struct cpu *cpu)
{
    const struct faces *faces = &cpu->mesh->faces;
    const size_t values = most_message_values(&cpu->base);
    scalar *buffers = NULL;
    TRY(ALLOCATE(&cpu->base.pool, buffers, (faces->sent_count + faces->received_count) * values));
    cpu->base.halo = (struct halo_buffers){buffers, &buffers[faces->sent_count * values]};
    return ASHLAR_OK;
}

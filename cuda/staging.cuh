/* Moves arrays between the host's doubles and the device's precision, through one pinned buffer. */
#pragma once

#include "cuda/device.cuh"

#include <algorithm>
#include <numeric>

class staging
{
public:
    void open(gpu_device &owner)
    {
        device = &owner;
        buffer = owner.allocate_pinned<double>(BUFFER_VALUES);
    }

    /* Fills an array of items of `size` values. make(item, values) gives one item's, as doubles. */
    template <class T, class Make>
    void upload(device_span<T> to, size_t size, Make make) const
    {
        const size_t chunk = BUFFER_VALUES / size * size;
        for (size_t first = 0; first < to.size && device->healthy(); first += chunk) {
            const size_t count = std::min(chunk, to.size - first);
            T *rounded = reinterpret_cast<T *>(buffer);
            for (size_t done = 0; done < count; done += size) {
                double values[LARGEST_ITEM];
                make(static_cast<int32_t>((first + done) / size), values);
                std::copy_n(values, size, &rounded[done]);
            }
            device->start_upload(to.part(first, count), rounded);
            device->synchronise();
        }
    }

    template <class T, class Make>
    device_span<T> create(size_t items, size_t size, Make make) const
    {
        const device_span<T> result = device->allocate<T>(items * size);
        upload(result, size, make);
        return result;
    }

    template <class T>
    device_span<T> rounded_copy(const double *values, size_t size) const
    {
        return create<T>(1, size, [&](int32_t, double *to) { std::copy_n(values, size, to); });
    }

    template <class Host, class T>
    ashlar_status download(Host *to, device_span<T> from) const
    {
        return download(to, from, [](Host, T value) { return static_cast<Host>(value); });
    }

    /* Each entry becomes merge(what it was, the device's value). */
    template <class Host, class T, class Merge>
    ashlar_status download(Host *to, device_span<T> from, Merge merge) const
    {
        for (size_t first = 0; first < from.size; first += BUFFER_VALUES) {
            const size_t count = std::min<size_t>(BUFFER_VALUES, from.size - first);
            T *rounded = reinterpret_cast<T *>(buffer);
            TRY(device->download(rounded, from.part(first, count)));
            std::transform(&to[first], &to[first + count], rounded, &to[first], merge);
        }
        return device->status();
    }

    template <class T>
    ashlar_status add_up(double *sum, device_span<T> from) const
    {
        for (size_t first = 0; first < from.size; first += BUFFER_VALUES) {
            const size_t count = std::min<size_t>(BUFFER_VALUES, from.size - first);
            T *rounded = reinterpret_cast<T *>(buffer);
            TRY(device->download(rounded, from.part(first, count)));
            *sum = std::accumulate(rounded, rounded + count, *sum);
        }
        return device->status();
    }

private:
    enum { BUFFER_VALUES = 1 << 17, LARGEST_ITEM = 10 * MAX_NODES };
    static_assert(MAX_VARIABLES * int{MAX_NODES} <= LARGEST_ITEM, "an item may be an element's state");

    gpu_device *device = nullptr;
    double *buffer = nullptr;
};

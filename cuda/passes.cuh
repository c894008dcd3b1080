/* The GPU backend's passes and transfers: which kernels each of them launches. */
#pragma once

#include "cuda/adapt_kernels.cuh"
#include "cuda/column_launcher.cuh"
#include "cuda/digest_kernel.cuh"
#include "cuda/gravity.cuh"
#include "cuda/shock_launcher.cuh"
#include "cuda/viscous_launcher.cuh"

#include "cuda/element_launcher.cuh"
#include "cuda/survey_launcher.cuh"
#include "cuda/weighing.cuh"

/* For a formula that uses the state. */
KERNEL(FLUX_BLOCKS) write_primitives(const GRID_CONSTANT device_mesh mesh, constants c, reals values)
{
    for (const int element : GRID_STRIDE(y, mesh.elements))
        for (const int node : GRID_STRIDE(x, mesh.nodes))
            store_state(values, element, mesh.nodes, node,
                        primitives_of(point_of(c, load_state(mesh.state, element, mesh.nodes, node))));
}

class gpu_instance : public backend
{
public:
    gpu_instance(const config &case_settings, const mesh &host_mesh)
        : backend{}, settings(case_settings), host(host_mesh)
    {
    }

    ashlar_status open(gpu_instance *earlier)
    {
        TRY(device.open(earlier ? &earlier->device : nullptr));
        if (earlier)
            earlier->keep_only_fields();
        TRY(check_limits());
        device.block_size = settings.cuda.block_size;
        device.stages_halos = settings.cuda.halos == HALOS_STAGED;
        stager.open(device);
        device.space->grows = settings.adapt.enabled;
        on_device = upload_mesh(device, stager, settings, host);
        widths[FIELD_STATE] = widths[FIELD_INCREMENT] = VARIABLES;
        TRY(upload_formulas());
        allocate_halo();
        indicators = device.allocate<real>(host.elements);
        TRY(columns.bind(device, stager, settings, host, &added[FIRST_ADDED_FIELD]));
        bind_kernels();
        device.space->trim();
        return device.status();
    }

    ashlar_status add_field(int field, int width)
    {
        widths[field] = width;
        added[field] = device.allocate<double>(static_cast<size_t>(host.elements) * width * host.nodes);
        device.clear(added[field]);
        return device.status();
    }

    ashlar_status write(int field, range elements, const double *values)
    {
        if (field == FIELD_STATE)
            shocks.state_changed();
        if (field >= FIRST_ADDED_FIELD)
            stager.write(part_of(added[field], widths[field], elements), values);
        else
            stager.write(part_of(own_field(field), VARIABLES, elements), values);
        return device.status();
    }

    ashlar_status read(int field, range elements, double *values)
    {
        return field >= FIRST_ADDED_FIELD ? stager.download(values, part_of(added[field], widths[field], elements))
                                          : stager.download(values, part_of(own_field(field), VARIABLES, elements));
    }

    ashlar_status read_boundary_fluxes(range slots, double *values)
    {
        const size_t size = trace_size();
        const face_values &fluxes = on_device.faces.left_fluxes;
        TRY(stager.download(values, fluxes.values.part((slots.first - fluxes.first) * size, slots.count * size)));
        if (!settings.equations->viscous)
            return ASHLAR_OK;
        return stager.download(values,
                               on_device.viscosity.face_terms[0].part(
                                   (slots.first + on_device.faces.buffer_shift) * size, slots.count * size),
                               [](double inviscid, double viscous) { return inviscid - viscous; });
    }

    void run_pass(enum pass pass, const struct stage *now)
    {
        /* In the order of enum pass. */
        static constexpr void (gpu_instance::*passes[PASS_COUNT])(const struct stage *) = {
            &gpu_instance::pack_halo,     &gpu_instance::boundaries,      &gpu_instance::gradients,
            &gpu_instance::interfaces,    &gpu_instance::halo_interfaces, &gpu_instance::prolong,
            &gpu_instance::mortar_fluxes, &gpu_instance::update};
        const auto chosen = passes[pass];
        (this->*chosen)(now);
    }

    void pack_halo(const struct stage *now)
    {
        shocks.pack_halo(on_device, constants_of(&now->parameters));
        halo.start_sending(on_device);
        hand_over_halo();
    }

    void gradients(const struct stage *now)
    {
        halo.take_received();
        shocks.take_halo();
        viscosity.set_stresses(on_device, constants_of(&now->parameters));
        hand_over_halo();
    }

    void interfaces(const struct stage *now) { launch_interfaces(now, host.faces.interfaces); }

    void boundaries(const struct stage *now)
    {
        refresh_given_states(now->time);
        boundary_faces.launch_2d(host.face_nodes, on_device.faces.on_boundaries, LAUNCH_ORDINARY, on_device,
                                 constants_of(&now->parameters));
    }

    void halo_interfaces(const struct stage *now)
    {
        if (!settings.equations->viscous) {
            halo.take_received();
            shocks.take_halo();
        }
        launch_interfaces(now, host.faces.halo_interfaces);
    }

    void prolong(const struct stage *now)
    {
        if (settings.potential.outputs)
            gravity.prolong(on_device, constants_of(&now->parameters), mortars);
        else
            mortars.launch_prolong(on_device, constants_of(&now->parameters));
    }

    void mortar_fluxes(const struct stage *now)
    {
        mortars.launch_flux(on_device, constants_of(&now->parameters));
        if (settings.potential.outputs)
            gravity.after_mortar_flux(on_device);
    }

    void update(const struct stage *now)
    {
        const constants c = constants_of(&now->parameters);
        if (source.uses & (USES_STATE | USES_TIME) || !source_evaluated || adds_rates())
            evaluate_in_elements(source, now);
        source_evaluated = true;
        shocks.before_update(on_device, c, now->parameters.watched);
        if (settings.potential.outputs)
            gravity.add_rates(on_device, c, settings.source.outputs);
        if (settings.equations->viscous)
            viscosity.set_face_fluxes(on_device, c);
        if (has_viscous_source())
            viscosity.add_rates(on_device, settings.source.outputs || settings.potential.outputs);
        elements.launch(on_device, c, now);
        if (now->advance != 0)
            shocks.after_update(on_device, c, now->lasting);
    }

    ashlar_status read_indicator(measure which, const struct stage *now, double *result)
    {
        if (which == MEASURE_VARIABLE)
            evaluate_in_elements(adapt_variable, now);
        else
            shocks.refresh(on_device, constants_of(&now->parameters));
        indicator.launch_1d(host.elements, LAUNCH_ORDINARY, on_device, which,
                            settings.adapt.indicator == INDICATOR_LOEHNER, indicators);
        return stager.download(result, indicators);
    }

    ashlar_status read_digests(const struct stage *now, double *result)
    {
        return stager.download(result, digester.launch(on_device, constants_of(&now->parameters)));
    }

    ashlar_status read_integral(int number, const struct stage *now, const double *shares, double *result)
    {
        return stager.download(result, columns.integrate(on_device, number, now, shares));
    }

    void average(const struct stage *now, const double *shares) { columns.average(on_device, now, shares); }

    ashlar_status weigh(const struct stage *now, weighing by, double *largest)
    {
        return weigher.weigh(on_device, constants_of(&now->parameters), by, elements.saved_state(), stager, largest);
    }

    ashlar_status read_rates(double *rates) { return stager.download(rates, on_device.rates); }

    ashlar_status write_multiples(const double *multiples)
    {
        stager.write(on_device.multiples, multiples);
        return device.status();
    }

    ashlar_status remap(const remapping *plan)
    {
        const size_t jacobians = static_cast<size_t>(FAMILY_SIZE + 1) * host.nodes;
        /* J itself may be out of single precision's range. */
        const auto in_ratio = [&](int32_t family, double *to) {
            const double *first = &plan->jacobians[family * jacobians];
            std::transform(first, first + jacobians, to, [&](double jacobian) { return jacobian / *first; });
        };
        remapped = device.allocate<real>(static_cast<size_t>(plan->element_count) * VARIABLES * host.nodes);
        const move *next = plan->moves;
        const move *end = next + plan->move_count;
        const auto next_family = [&](size_t) {
            next = std::find_if(next, end, [](move one) { return one.kind != MOVE_KEEP; });
            return *next++;
        };
        const remap_task task = {
            stager.copy_of(plan->moves, plan->move_count),
            stager.list_of<move>(plan->family_count, next_family),
            stager.create<real>(plan->jacobians ? plan->family_count : 0, jacobians, in_ratio),
            remapped,
            settings.limiter.enabled,
        };
        keeper.launch_2d(host.nodes, plan->move_count, LAUNCH_ORDINARY, on_device, task);
        transferrer.launch_rows(FAMILY_SIZE * VARIABLES, plan->family_count, on_device,
                                constants_of(&settings.parameters), task);
        return device.status();
    }

    ashlar_status read_remapped(range some, double *result)
    {
        return stager.download(result, part_of(remapped, VARIABLES, some));
    }

    ashlar_status adopt(int32_t first, backend *old, range some)
    {
        device.start_copy(part_of(on_device.state, VARIABLES, {first, some.count}),
                          part_of(static_cast<gpu_instance *>(old)->remapped, VARIABLES, some));
        return device.status();
    }

    ashlar_status survey_state(const struct stage *now, survey *result)
    {
        if (chooses_steps(&settings))
            refresh_given_states(now->time);
        surveyor.launch(on_device, now, source);
        shocks.was_measured();
        return surveyor.fetch(on_device, stager, result);
    }

    void undo_step(bool convex)
    {
        if (convex)
            device.start_copy(on_device.state, on_device.increment);
        else
            elements.restore_saved(on_device);
        device.clear(on_device.failures);
        shocks.state_changed();
    }

    ashlar_status read_failures(uint8_t *stages) { return stager.download(stages, on_device.failures); }
    void copy_state() { device.start_copy(on_device.increment, on_device.state); }
    void make_current() { device.make_current(); }
    void stamp(int index) { device.stamp(index); }
    double seconds_between(int earlier, int later) { return device.seconds_between(earlier, later); }

private:
    size_t trace_size() const { return static_cast<size_t>(VARIABLES) * host.face_nodes; }
    reals own_field(int field) const { return field == FIELD_STATE ? on_device.state : on_device.increment; }
    bool has_viscous_source() const { return settings.equations->viscous && element_kernel == ELEMENTS_NODES; }
    bool adds_rates() const { return settings.potential.outputs || has_viscous_source(); }

    /* The next backend takes the rest of the memory. */
    void keep_only_fields() const
    {
        device.space->give_back(&device);
        device.space->pass_on(remapped.data, &device);
        device.space->pass_on(on_device.state.data, &device);
        for (const doubles &field : added)
            device.space->pass_on(field.data, &device);
    }

    void hand_over_halo()
    {
        if (sent_traces.size > 0)
            device.synchronise();
    }

    template <class T>
    device_span<T> part_of(device_span<T> values, size_t width, range some) const
    {
        return values.part(some.first * width * host.nodes, some.count * width * host.nodes);
    }

    ashlar_status check_limits() const
    {
        if (settings.cuda.block_size > device.largest_block)
            return BAD_INPUT(settings.cuda.block_size_origin,
                             "'block_size' is %d, but this GPU and this build "
                             "(ASHLAR_GPU_MAX_THREADS) run at most %d threads in a block",
                             settings.cuda.block_size, device.largest_block);
        if (settings.cuda.halos == HALOS_DEVICE && mpi_refuses_device_memory())
            return BAD_INPUT(settings.cuda.halos_origin,
                             "this MPI library says that it is not CUDA-aware; use 'halos = staged'");
        const size_t shared_bytes =
            std::max({element_launcher::shared_bytes(settings, host.nodes),
                      settings.equations->viscous ? host.nodes * viscous_launcher::SHARED_BYTES_PER_NODE : 0,
                      settings.limiter.enabled ? host.nodes * LIMITER_SHARED_PER_NODE * sizeof(real) : 0});
        if (shared_bytes > device.limits.shared_bytes)
            return BAD_INPUT(settings.path,
                             "an element of degree %d needs %zu bytes of shared memory, and this GPU has "
                             "%zu; use a lower degree, single precision or the CPU",
                             settings.degree, shared_bytes, device.limits.shared_bytes);
        return ASHLAR_OK;
    }

    ashlar_status upload_formulas()
    {
        source = element_task(stager, settings.source, host, on_device.source);
        adapt_variable = element_task(stager, settings.adapt.variable, host, on_device.increment);
        boundary_tasks.reset(new (std::nothrow) formula_task<real>[settings.mesh.boundary_count]);
        if (!boundary_tasks)
            return FAIL(ASHLAR_SYSTEM_ERROR, "out of memory");
        for (int section = 0; section < settings.mesh.boundary_count; section++)
            boundary_tasks[section] = boundary_task(stager, settings, section, host, on_device);
        return ASHLAR_OK;
    }

    void allocate_halo()
    {
        sent_traces = stager.copy_of(host.faces.sent, host.faces.sent_count);
        traces = halo.open(device, host, sent_traces, on_device.traces);
        if (settings.equations->viscous)
            viscosity.bind(device, host, on_device, sent_traces, backend::stresses);
        values = shocks.bind(device, settings, on_device, sent_traces);
    }

    void bind_kernels()
    {
        if (settings.potential.outputs)
            gravity.bind(device, stager, settings.potential, host, on_device);
        faces.bind(device, face_kernel_for(settings.surface_flux));
        boundary_faces.bind(device, boundary_fluxes);
        to_primitives.bind(device, write_primitives);
        indicator.bind(device, indicate);
        keeper.bind(device, keep_elements);
        transferrer.bind(device, transfer_families, 0, GPU_MAX_THREADS, 1);
        digester.bind(device, stager, settings, host, on_device);
        weigher.bind(device, settings, on_device);
        bind_formula_kernel(device, formulas);

        mortar_kernels = mortars.bind(device, on_device, settings.cuda.mortar_kernels, settings.potential.outputs);
        element_kernel = element_kernel_of(&settings);
        elements.bind(device, settings, on_device);
        surveyor.bind(device, stager, settings, host);
    }

    void launch_interfaces(const struct stage *now, range slots) const
    {
        if (element_kernel != ELEMENTS_WHOLE)
            faces.launch_2d(host.face_nodes, slots.count, LAUNCH_ORDINARY, on_device, constants_of(&now->parameters),
                            slots);
    }

    /* A step starts at the time of the last survey. */
    void refresh_given_states(double time)
    {
        for (int section = 0; time != given_time && section < settings.mesh.boundary_count; section++)
            if (boundary_tasks[section].uses & USES_TIME || std::isnan(given_time))
                evaluate(boundary_tasks[section], time);
        given_time = time;
    }

    void evaluate(formula_task<real> task, double time) const
    {
        task.time = time;
        formulas.launch_1d(task.threads(), LAUNCH_ORDINARY, task);
    }

    void evaluate_in_elements(const formula_task<real> &task, const struct stage *now) const
    {
        if (task.uses & USES_STATE)
            to_primitives.launch_2d(host.nodes, host.elements, LAUNCH_ORDINARY, on_device,
                                    constants_of(&now->parameters), task.values);
        evaluate(task, now->time);
    }

    const config &settings;
    const mesh &host;
    gpu_device device;
    staging stager;
    device_mesh on_device = {};

    formula_task<real> source = {}, adapt_variable = {};
    std::unique_ptr<formula_task<real>[]> boundary_tasks;
    bool source_evaluated = false; /* formulas that depend on the position alone are evaluated once */
    double given_time = NAN;
    device_span<trace> sent_traces;
    trace_halo halo;
    reals indicators, remapped;
    doubles added[MOST_FIELDS];

    kernel<device_mesh, constants, range> faces;
    kernel<device_mesh, constants> boundary_faces;
    kernel<device_mesh, constants, reals> to_primitives;
    digest_launcher digester;
    column_launcher columns;
    weighing_launcher weigher;
    kernel<device_mesh, measure, bool, reals> indicator;
    kernel<device_mesh, remap_task> keeper;
    kernel<device_mesh, constants, remap_task> transferrer;
    shock_launcher shocks;
    gravity_launcher gravity;
    viscous_launcher viscosity;
    kernel<formula_task<real>> formulas;
    mortar_launcher mortars;
    element_launcher elements;
    survey_launcher surveyor;
};

#include "io/frames.h"

#include "base/numbers.h"
#include "base/ranks.h"
#include "io/canvas.h"
#include "measure/sampling.h"
#include "mesh/locate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { COLOURS = 256 };

/* From the top: a title line, the slice, its extent, the colour bar and its labels. */
struct picture {
    const struct image_config *image;
    int dimension;
    int axes[2]; /* to the right and upward */
    struct bounding_box box;
    struct lattice lattice;
    int scale, margin, line, left, top;
    double least, most;
};

ashlar_status images_check(const struct solver *solver)
{
    const struct output_config *output = &solver->config.output;
    if (output->image_count == 0)
        return ASHLAR_OK;
    const struct bounding_box box = mesh_bounds(&solver->mesh);
    for (const struct image_config *image = output->images; image < output->images + output->image_count; image++)
        if (image->position < box.lower[image->axis] || image->position > box.upper[image->axis])
            return BAD_INPUT(image->origin, "the slice at %c = %g misses the mesh, which reaches from %g to %g",
                             'x' + image->axis, image->position, box.lower[image->axis], box.upper[image->axis]);
    return ASHLAR_OK;
}

static struct picture lay_out(const struct mesh *mesh, const struct image_config *image)
{
    struct picture picture = {image, mesh->dimension, {image->axis == 0, image->axis == 2 ? 1 : 2}, mesh_bounds(mesh)};
    picture.scale = larger(1, (image->width + 200) / 500);
    picture.margin = 8 * picture.scale;
    picture.line = (LETTER_HEIGHT + 5) * picture.scale;

    const struct bounding_box *box = &picture.box;
    const int room = image->width - 2 * picture.margin;
    double sizes[2];
    for (int k = 0; k < 2; k++)
        sizes[k] = box->upper[picture.axes[k]] - box->lower[picture.axes[k]];
    const double pixel = fmax(sizes[0] / room, sizes[1] / (2 * room));

    /* The lattice starts at the top left, and goes through the pixels' centres. */
    struct lattice *lattice = &picture.lattice;
    for (int k = 0; k < 2; k++) {
        const int axis = picture.axes[k];
        lattice->counts[k] = larger(1, (int)lround(sizes[k] / pixel));
        lattice->steps[k][axis] = (k ? -1 : 1) * sizes[k] / lattice->counts[k];
        lattice->origin[axis] = (k ? box->upper : box->lower)[axis] + lattice->steps[k][axis] / 2;
    }
    const double middle = (box->lower[image->axis] + box->upper[image->axis]) / 2;
    lattice->origin[image->axis] = isnan(image->position) ? middle : image->position;
    picture.left = (image->width - lattice->counts[0]) / 2;
    picture.top = picture.margin + picture.line;
    return picture;
}

static void choose_range(struct picture *picture, const struct samples *samples)
{
    picture->least = picture->image->range[0];
    picture->most = picture->image->range[1];
    if (picture->most > picture->least)
        return;
    picture->least = INFINITY;
    picture->most = -INFINITY;
    for (int i = 0; i < samples->count; i++)
        if (samples->values[i] < picture->least || samples->values[i] > picture->most) {
            const double value = isfinite(samples->values[i]) ? samples->values[i] : NAN;
            picture->least = fmin(picture->least, value);
            picture->most = fmax(picture->most, value);
        }
    if (picture->most < picture->least)
        picture->least = picture->most = 0;

    /* A constant's round-off is not worth the whole colour map. */
    const double size = fmax(fabs(picture->least), fabs(picture->most));
    if (picture->most - picture->least <= 1e-12 * size) {
        picture->least -= size > 0 ? size / 2 : 1;
        picture->most += size > 0 ? size / 2 : 1;
    }
}

static struct colour tinted(struct colour colour, int toward)
{
    return (struct colour){(2 * colour.red + toward) / 3, (2 * colour.green + toward) / 3,
                           (2 * colour.blue + toward) / 3};
}

static void draw_slice(const struct picture *picture, const struct samples *samples, const struct canvas *canvas)
{
    struct colour map[COLOURS];
    for (int i = 0; i < COLOURS; i++)
        map[i] = colour_map(i / (COLOURS - 1.0));
    const int width = picture->lattice.counts[0];
    const double per_unit = (COLOURS - 1) / (picture->most - picture->least);
    for (int row = 0; row < picture->lattice.counts[1]; row++) {
        const int64_t *owners = &samples->owners[row * width];
        struct colour *pixels = &canvas->pixels[(picture->top + row) * canvas->width + picture->left];
        for (int i = 0; i < width; i++) {
            if (owners[i] == NO_OWNER)
                continue;
            const double place = (samples->values[row * width + i] - picture->least) * per_unit;
            pixels[i] = isnan(place) ? (struct colour){230, 40, 40}
                                     : map[place < 0             ? 0
                                           : place > COLOURS - 1 ? COLOURS - 1
                                                                 : (int)lrint(place)];
            if (picture->image->edges &&
                ((i > 0 && owners[i] != owners[i - 1]) || (row > 0 && owners[i] != owners[i - width])))
                pixels[i] = tinted(pixels[i], place < 0.4 * COLOURS ? 255 : 0);
        }
    }
}

/* Ticks stand at round numbers. */
static void draw_colour_bar(const struct picture *picture, const struct canvas *canvas, int top)
{
    const int length = canvas->width - 2 * picture->margin;
    const int height = 8 * picture->scale;
    for (int x = 0; x < length; x++)
        canvas_fill(canvas, picture->margin + x, top, 1, height, colour_map(x / (length - 1.0)));

    const double span = picture->most - picture->least;
    const double rough = span / smaller(6, larger(2, length / (11 * LETTER_WIDTH * picture->scale)));
    const double decade = pow(10, floor(log10(rough)));
    const double spacing = decade * (rough <= decade ? 1 : rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
    const double first = ceil(picture->least / spacing - 1e-9);
    for (int i = 0; i < 8 && (first + i) * spacing <= picture->most + 1e-9 * span; i++) {
        const double value = (first + i) * spacing;
        const int x = picture->margin + (int)((value - picture->least) / span * (length - picture->scale));
        char label[32];
        snprintf(label, sizeof label, "%.13g", value + 0.0);
        const int half = (int)strlen(label) * LETTER_WIDTH * picture->scale / 2;
        canvas_fill(canvas, x, top + height, picture->scale, 3 * picture->scale, (struct colour){40, 40, 40});
        canvas_text(canvas, larger(half, smaller(x, canvas->width - half)), top + height + 5 * picture->scale, 0.5,
                    picture->scale, label);
    }
}

static void draw_labels(const struct picture *picture, const struct canvas *canvas, double time, int below)
{
    char text[200];
    const int letters = (canvas->width - 2 * picture->margin) / (LETTER_WIDTH * picture->scale);
    const int used = snprintf(text, sizeof text, "t = %.5g", time);
    canvas_text(canvas, canvas->width - picture->margin, picture->margin, 1, picture->scale, text);
    snprintf(text, sizeof text, "%.*s", larger(0, smaller(letters - used - 2, 150)), picture->image->label);
    canvas_text(canvas, picture->margin, picture->margin, 0, picture->scale, text);

    const int *axes = picture->axes;
    const struct bounding_box *box = &picture->box;
    const int slice = picture->image->axis;
    const int length =
        snprintf(text, sizeof text, "%c %.3g to %.3g, %c %.3g to %.3g", 'x' + axes[0], box->lower[axes[0]],
                 box->upper[axes[0]], 'x' + axes[1], box->lower[axes[1]], box->upper[axes[1]]);
    if (picture->dimension == 3)
        snprintf(text + length, sizeof text - length, ", at %c = %.3g", 'x' + slice, picture->lattice.origin[slice]);
    canvas_text(canvas, canvas->width / 2, below + 4 * picture->scale, 0.5, picture->scale, text);
}

static ashlar_status draw(struct picture *picture, const struct samples *samples, double time, struct pool *scratch,
                          const char *path)
{
    const int below = picture->top + picture->lattice.counts[1];
    const int bar = below + picture->line + 4 * picture->scale;
    struct canvas canvas;
    TRY(canvas_create(scratch, picture->image->width, bar + 2 * picture->line, &canvas));
    choose_range(picture, samples);
    draw_slice(picture, samples, &canvas);
    draw_colour_bar(picture, &canvas, bar);
    draw_labels(picture, &canvas, time, below);
    return canvas_save(&canvas, path);
}

ashlar_status image_write(struct solver *solver, const struct image_config *image, const char *path)
{
    struct picture picture = lay_out(&solver->mesh, image);
    SCRATCH(scratch);
    struct samples samples;
    TRY(sample_lattice(solver, &picture.lattice, &image->variable, scratch, &samples));
    return ON_FIRST_RANK(solver->comm, draw(&picture, &samples, solver->time, scratch, path));
}

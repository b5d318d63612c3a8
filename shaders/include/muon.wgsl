// What Muon's kernels share; src/nn/muon.rs gives the method. Sides and places count in fours, and
// a 4x4 block is held as its four rows.
{{ bind.shapes }}: array<vec4u>;
{{ bind.squares }}: array<vec4f>;

// Each matrix has four squares. Its factor takes turns with the two in the middle.
const GRAM = 0u;
const POLYNOMIAL = 3u;
fn factor_after(iterations: u32) -> u32 { return 1u + iterations % 2u; }

struct Matrix { start: u32, rows: u32, columns: u32, rank: u32, first_square: u32 }
var<private> matrix: Matrix;

fn choose_matrix(number: u32) {
    let shape = shapes[number];
    matrix = Matrix(shape.x / 4u, shape.y / 4u, shape.z / 4u, min(shape.y, shape.z) / 4u, shape.w);
}

fn square_at(square: u32, i: u32, j: u32) -> u32 {
    return matrix.first_square + 4u * (square * matrix.rank + i) * matrix.rank + j;
}

fn square_block(square: u32, i: u32, j: u32) -> mat4x4f {
    let at = square_at(square, i, j);
    return mat4x4f({% for r in range(4) %}squares[at + {{ r }}u * matrix.rank], {% endfor %});
}

{% if not bind.y %}
fn store_square(square: u32, i: u32, j: u32, block: mat4x4f) {
    let at = square_at(square, i, j);
    {% for r in range(4) %}
    squares[at + {{ r }}u * matrix.rank] = block[{{ r }}];
    {% endfor %}
}
{% endif %}

{% if bind.x %}
{{ bind.x }}: array<vec4f>;

// A wide matrix is taken as its transpose, so that i runs along the longer side.
fn tall_at(i: u32, j: u32) -> u32 {
    return matrix.start + select(4u * j * matrix.columns + i, 4u * i * matrix.columns + j, matrix.rows >= matrix.columns);
}

fn as_tall(block: mat4x4f) -> mat4x4f {
    if matrix.rows >= matrix.columns { return block; }
    return transpose(block);
}

fn tall_block(i: u32, j: u32) -> mat4x4f {
    let at = tall_at(i, j);
    return as_tall(mat4x4f({% for r in range(4) %}x[at + {{ r }}u * matrix.columns], {% endfor %}));
}
{% endif %}

const TILE = {{ tile }}u;

// One tile of blocks of a product that is `rank` wide. The kernel defines its factors, and `store`.
fn multiply(tile: u32, depth: u32) {
    let top = tile / (matrix.rank / TILE) * TILE;
    let left = tile % (matrix.rank / TILE) * TILE;
    {% for i in range(tile) %}{% for j in range(tile) %}
    var sum_{{ i }}_{{ j }} = mat4x4f();
    {% endfor %}{% endfor %}
    for (var k = 0u; k < depth; k++) {
        {% for i in range(tile) %}
        let a_{{ i }} = left_block(top + {{ i }}u, k);
        let b_{{ i }} = right_block(k, left + {{ i }}u);
        {% endfor %}
        // WGSL reads the rows as columns, which swaps the factors.
        {% for i in range(tile) %}{% for j in range(tile) %}
        sum_{{ i }}_{{ j }} += b_{{ j }} * a_{{ i }};
        {% endfor %}{% endfor %}
    }
    // A loop keeps `store` from being inlined once for each block.
    var sums = array({% for i in range(tile) %}{% for j in range(tile) %}sum_{{ i }}_{{ j }}, {% endfor %}{% endfor %});
    for (var i = 0u; i < TILE * TILE; i++) { store(top + i / TILE, left + i % TILE, sums[i]); }
}

"""Stan functions that the preparation calls. Loops over plain arrays compile faster than vector algebra."""

from functools import cache

from workflow.language import Function, parse

_TEXT = """
functions {
  // Equal rows get the same number. Sorting by a hash brings them together; a clash only splits a group.
  array[] int numbered_groups_(array[,] real keys, int N) {
    array[N] real hash;
    array[N] int order;
    array[N] int group;
    int count = 0;
    for (n in 1 : N) {
      real mixed = 0;
      for (k in 1 : size(keys)) {
        mixed = 0.7390851332 * mixed + keys[k, n];
      }
      hash[n] = is_nan(mixed) ? 0.0 : mixed;
    }
    order = sort_indices_asc(hash);
    for (n in 1 : N) {
      int differs = n == 1;
      if (n > 1) {
        for (k in 1 : size(keys)) {
          if (keys[k, order[n]] != keys[k, order[n - 1]]) {
            differs = 1;
          }
        }
      }
      count += differs;
      group[order[n]] = count;
    }
    return group;
  }

  // The last of the columns is the response, and K come before it. A group of more than K rows becomes the
  // K rows of R in its QR decomposition, by modified Gram-Schmidt, which is accurate whatever the rank.
  // Three columns are added: the group's residual sum of squares and its number of rows dropped, both on its
  // first row, and the number of a row that was in the group.
  array[,] real qr_triangles_(array[,] real columns, array[] int group, array[] int sizes, int M) {
    int K = size(columns) - 1;
    array[K + 4, M] real R = rep_array(0.0, K + 4, M);
    array[size(sizes)] int last;
    array[size(group)] int order;
    int used = 0;
    int made = 0;
    for (g in 1 : size(sizes)) {
      last[g] = used;
      used += sizes[g];
    }
    for (n in 1 : size(group)) {
      last[group[n]] += 1;
      order[last[group[n]]] = n;
    }
    for (g in 1 : size(sizes)) {
      int N = sizes[g];
      array[K + 1, N] real A;
      for (n in 1 : N) {
        int source = order[last[g] - N + n];
        for (k in 1 : K + 1) {
          A[k, n] = columns[k, source];
          if (N <= K) {
            R[k, made + n] = A[k, n];
          }
        }
        if (n <= K) {
          R[K + 4, made + n] = source;
        }
      }
      if (N > K) {
        for (k in 1 : K + 1) {
          real squares = 0;
          for (n in 1 : N) {
            squares += A[k, n] * A[k, n];
          }
          if (k > K) {
            R[K + 2, made + 1] = squares;
            R[K + 3, made + 1] = N - K;
          } else if (squares != 0) {
            R[k, made + k] = sqrt(squares);
            for (j in k + 1 : K + 1) {
              // The second pass takes out the rounding of the first, which a mean far from zero makes large.
              for (pass in 1 : 2) {
                real slope = 0;
                for (n in 1 : N) {
                  slope += A[k, n] * A[j, n];
                }
                slope /= squares;
                R[j, made + k] += slope * R[k, made + k];
                for (n in 1 : N) {
                  A[j, n] -= slope * A[k, n];
                }
              }
            }
          }
        }
      }
      made += N < K ? N : K;
    }
    return R;
  }
}
"""


@cache
def helper_functions() -> tuple[Function, ...]:
    return parse(_TEXT).functions

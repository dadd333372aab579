// outcomes: y 2
// check: units
data {
  int<lower=0> N;
  int<lower=1> J;
  array[J] int sizes;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  vector[J] alpha;
}
model {
  s ~ exponential(1);  // prior
  alpha ~ normal(0, 2);  // prior
  int pos = 1;
  for (j in 1:J) {
    segment(y, pos, sizes[j]) ~ multi_normal(rep_vector(alpha[j], sizes[j]), add_diag(rep_matrix(1, sizes[j], sizes[j]), s));
    pos += sizes[j];
  }
}

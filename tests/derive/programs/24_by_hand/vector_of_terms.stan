// outcomes: c 5
// check: units
// observed: c
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0> c;
}
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  target += to_vector(c) .* (a + x) - exp(a + x);  // no replicates: hand
}

// outcomes: y 5
// check: units
// observed: y
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) target += -0.5 * square((y[i] - b * x[i]) / s) - log(s);  // no replicates: hand
}

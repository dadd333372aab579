// outcomes: y 5
// check: units
// data: {"y": [0.3, 0.0, 1.9, 0.0, 1.2]}
// replicates: unchecked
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
  for (i in 1:N) {
    if (y[i] <= 0) target += normal_lcdf(0 | b * x[i], s);
    else y[i] ~ normal(b * x[i], s);
  }
}

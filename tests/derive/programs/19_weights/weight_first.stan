// outcomes: y 5
// check: units
// replicates with: {"w": [1, 1, 1, 1, 1]}
data {
  int<lower=0> N;
  vector[N] x;
  vector<lower=0>[N] w;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) target += w[i] * normal_lpdf(y[i] | b * x[i], s);
}

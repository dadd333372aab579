// outcomes: y 4
// check: units
// data: {"y": [0.3, -999.0, 1.9, 0.1, 1.2]}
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
    if (y[i] > -900) y[i] ~ normal(b * x[i], s);
  }
}

// outcomes: y 5
// oracle adds: if (min(y) < L) reject("");
data {
  int<lower=0> N;
  vector[N] x;
  real L;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) target += normal_lpdf(y[i] | b * x[i], 2 * s) - normal_lccdf(L | b * x[i], 2 * s);
}

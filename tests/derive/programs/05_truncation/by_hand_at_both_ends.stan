// outcomes: y 5
// oracle adds: if (min(y) < L || max(y) > U) reject("");
data {
  int<lower=0> N;
  vector[N] x;
  real L;
  real U;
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
    y[i] ~ normal(x[i] * b, 2 * s);
    target += -log_diff_exp(normal_lcdf(U | x[i] * b, 2 * s), normal_lcdf(L | x[i] * b, 2 * s));
  }
}

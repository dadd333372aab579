// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  real L;
  real U;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real m;
}
model {
  s ~ exponential(1);  // prior
  m ~ normal(L, U);
  y ~ normal(m * x, s);
}

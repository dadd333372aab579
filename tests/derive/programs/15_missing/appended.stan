// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] x;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  vector[J] alpha;
  vector[J] unknown;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  alpha ~ normal(0, 2);  // prior
  vector[N + J] full = append_row(unknown, y);
  full ~ normal(a + append_row(alpha, x), s);
}

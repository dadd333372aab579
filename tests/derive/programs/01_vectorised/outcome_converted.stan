// outcomes: ya 5
data {
  int<lower=0> N;
  vector[N] x;
  array[N] real ya;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  to_vector(ya) ~ normal(b * x, s);
}

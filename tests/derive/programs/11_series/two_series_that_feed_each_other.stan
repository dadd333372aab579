// outcomes: y 4, ya 4
// check: series
data {
  int<lower=0> N;
  vector[N] y;
  array[N] real ya;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  y[2:N] ~ normal(a + 0.8 * to_vector(ya[1:(N - 1)]), s);
  ya[2:N] ~ normal(b - 0.8 * y[1:(N - 1)], s);
}

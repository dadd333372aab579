data {
  int<lower=0> N;
}
parameters {
  vector[N] m;
}
model {
  m[1] ~ normal(0, 2);
  m[2:N] ~ normal(0.8 * m[1:(N - 1)], 0.5);
}

data {
  int<lower=0> N;
}
parameters {
  vector[N] m;
}
model {
  m[1] ~ normal(0, 1);
  m[2:N] - m[1:(N - 1)] ~ normal(1, 0.5);
}

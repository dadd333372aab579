// outcomes: y 5, c 5
data {
  int<lower=0> N;
  vector[N] y;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0> s;
  vector[N] z;
}
model {
  s ~ exponential(1);  // prior
  z ~ std_normal();  // prior
  for (i in 1:N) {
    y[i] ~ normal(z[i], s);
    c[i] ~ poisson_log(z[i]);
  }
}

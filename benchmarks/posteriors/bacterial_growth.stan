// Logistic growth, as one differential equation.
functions {
  vector growth(real t, vector u, real rate, real capacity) {
    return [rate * u[1] * (1 - u[1] / capacity)]';
  }
}
data {
  int<lower=1> N;
  array[N] real<lower=0> hours;
  vector<lower=0>[N] density;
}
parameters {
  real<lower=0> rate;
  real<lower=0> capacity;
  real<lower=0> start;
  real<lower=0> sigma;
}
model {
  array[N] vector[1] u = ode_rk45(growth, [start]', 0, hours, rate, capacity);
  rate ~ lognormal(0, 0.5);
  capacity ~ lognormal(0, 0.5);
  start ~ lognormal(-3, 1);
  sigma ~ normal(0, 0.3);
  for (n in 1:N) {
    density[n] ~ lognormal(log(u[n, 1]), sigma);
  }
}
